import type { AgentReport, AgentStatus, Finding, WaitingRelease } from '../../schemas/types/agent-status.js';
import type { Release } from '../../schemas/types/release.js';
import { keyOf } from '../kube/objects.js';
import type { Problem } from '../manifests/declaration.js';
import type { Outcome } from '../release/controller.js';
import type { SyncState } from '../sync/syncer.js';
import { conditionsFor, shorten, type Verdict } from './conditions.js';

export interface AgentFacts {
  sync: SyncState;
  outcomeOf: (key: string) => Outcome | undefined;
  releases: Release[];
  guardsMissing: string | undefined;
  suspended: boolean;
  forgeError?: string;
}

const NOTHING_READ = { objects: [], workloads: [], frozenFolders: [], skipped: [] };
const LONGEST_LIST = 50;
const WAITING_PHASES = new Set(['AwaitingApproval', 'Blocked', 'Aborted']);

export function agentReport(
  facts: AgentFacts,
  { metadata, status: previous }: AgentStatus,
  now: number,
): AgentReport {
  const { fetched } = facts.sync;
  const { objects, workloads, frozenFolders, skipped } = fetched?.declaration ?? NOTHING_READ;
  const problems = problemsOf(facts);
  const errors = findings(problems, 'error');
  const warnings = findings(problems, 'warning');
  const waiting = waitingReleases(facts.releases);
  const applied = isWorkedThrough(facts) && errors.length === 0;
  const verdict = verdictOf(facts, errors, applied);
  return {
    observedGeneration: metadata.generation,
    fetchedCommit: fetched?.commit ?? previous?.fetchedCommit,
    appliedCommit: applied ? fetched?.commit : previous?.appliedCommit,
    message: shorten(verdict.message),
    counts: {
      objects: objects.length + workloads.length,
      releases: facts.releases.length,
      waiting: waiting.length,
      errors: errors.length,
      warnings: warnings.length,
    },
    errors: capped(errors),
    warnings: capped(warnings),
    frozenFolders: capped(frozenFolders),
    skippedFiles: capped(skipped),
    waiting: capped(waiting),
    forgeError: facts.forgeError,
    conditions: conditionsFor(verdict, previous?.conditions ?? [], metadata.generation, now),
  };
}

function problemsOf({ sync: { fetched, rejected }, outcomeOf }: AgentFacts): Problem[] {
  if (!fetched) return [];
  const { problems, workloads } = fetched.declaration;
  if (!rejected) return problems;
  const refused = workloads.flatMap(({ key, origin }): Problem[] => {
    const error = outcomeOf(key)?.error;
    return error === undefined
      ? []
      : [{ ...origin, severity: 'error', message: `Deployment ${key}: ${error}` }];
  });
  return [...problems, ...rejected, ...refused];
}

function isWorkedThrough({ sync: { fetched, rejected }, outcomeOf }: AgentFacts): boolean {
  return (
    rejected !== undefined && (fetched?.declaration.workloads.every(({ key }) => outcomeOf(key)) ?? false)
  );
}

function verdictOf(
  { sync, guardsMissing, suspended }: AgentFacts,
  errors: Finding[],
  applied: boolean,
): Verdict {
  if (suspended)
    return { type: 'Stalled', reason: 'Suspended', message: 'nothing is applied until: gitweir resume' };
  if (sync.gitFailure !== undefined)
    return { type: 'Stalled', reason: 'GitUnreadable', message: sync.gitFailure };
  if (guardsMissing !== undefined)
    return { type: 'Stalled', reason: 'GuardsMissing', message: guardsMissing };
  const [first] = errors;
  if (first) {
    const more = errors.length > 1 ? ` (and ${errors.length - 1} more)` : '';
    const message = `${first.file}:${first.line}:${first.column}: ${first.message}${more}`;
    return { type: 'Stalled', reason: 'Errors', message };
  }
  if (!sync.fetched) return { type: 'Reconciling', reason: 'Fetching', message: 'fetching the repository' };
  const commit = sync.fetched.commit.slice(0, 7);
  if (applied) return { type: 'Ready', reason: 'Applied', message: `commit ${commit} is applied` };
  return {
    type: 'Reconciling',
    reason: 'Applying',
    message: sync.clusterFailure ?? `applying commit ${commit}`,
  };
}

function findings(problems: Problem[], wanted: Problem['severity']): Finding[] {
  return problems
    .filter(({ severity }) => severity === wanted)
    .map(({ file, line, column, message }) => ({ file, line, column, message: shorten(message) }))
    .sort((left, right) => left.file.localeCompare(right.file) || left.line - right.line);
}

function waitingReleases(releases: Release[]): WaitingRelease[] {
  return releases
    .flatMap(({ status, metadata }) =>
      status && WAITING_PHASES.has(status.phase)
        ? [
            {
              release: keyOf({ metadata }),
              phase: status.phase,
              message: status.message,
              pullRequest: status.pullRequest?.state === 'open' ? status.pullRequest.url : undefined,
            },
          ]
        : [],
    )
    .sort((left, right) => left.release.localeCompare(right.release));
}

function capped<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items.slice(0, LONGEST_LIST) : undefined;
}
