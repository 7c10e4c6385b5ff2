import type { AgentReport } from '../../schemas/types/agent-status.js';
import type { HistoryEntry, Release, ReleaseStatus } from '../../schemas/types/release.js';
import { keyOf } from '../kube/objects.js';
import type { CommitStatus } from './forge.js';

export interface Notice extends CommitStatus {
  commit: string;
}

type Standing = Pick<CommitStatus, 'state' | 'description' | 'url'>;

/** Older releases have had their last status, and would each cost a request after a restart. */
const RECENT_MS = 24 * 3_600_000;
const LONGEST_DESCRIPTION = 140;

const ENDINGS: Record<NonNullable<HistoryEntry['outcome']>, Standing> = {
  Promoted: { state: 'success', description: 'is live' },
  RolledBack: { state: 'success', description: 'is live after a rollback' },
  Reverted: { state: 'failure', description: 'was reverted' },
  Aborted: { state: 'failure', description: 'was aborted' },
  Superseded: { state: 'failure', description: 'was superseded before it was promoted' },
};

/** The commit statuses that are true now. They quote no message, since those may quote the cluster. */
export function noticesOf(
  releases: Release[],
  report: AgentReport | undefined,
  prefix: string,
  now: number,
): Notice[] {
  const notices = releases.flatMap((release) => {
    const { status } = release;
    const context = prefix + keyOf(release);
    return (status?.history ?? []).flatMap((entry, index, history) => {
      const { commit, revision, endedAt, outcome } = entry;
      const isOld = endedAt !== undefined && Date.parse(endedAt) < now - RECENT_MS;
      if (!status || commit === undefined || isOld) return [];
      if (history.slice(0, index).some((later) => later.commit === commit)) return [];
      const standing = outcome ? ENDINGS[outcome] : inFlight(status);
      return { ...standing, commit, context, description: `Revision ${revision} ${standing.description}` };
    });
  });
  return [...syncNotice(report, `${prefix}sync`), ...notices];
}

function inFlight({ phase, step, pullRequest, conditions }: ReleaseStatus): Standing {
  const where = step === undefined ? '' : ` at step ${step}`;
  if (phase === 'AwaitingApproval')
    return { state: 'pending', description: `waits for approval${where}`, url: pullRequest?.url };
  const doing = phase === 'Blocked' ? `is blocked (${conditions[0]?.reason ?? ''})` : 'is under way';
  return { state: 'pending', description: doing + where };
}

function syncNotice(report: AgentReport | undefined, context: string): Notice[] {
  const { fetchedCommit: commit, appliedCommit, counts, errors: [first] = [] } = report ?? {};
  if (commit === undefined) return [];
  if (!first)
    return commit === appliedCommit ? [{ commit, context, state: 'success', description: 'Applied' }] : [];
  const more = counts && counts.errors > 1 ? `${counts.errors} errors, the first` : 'An error';
  const description = `${more} at ${first.file}:${first.line}`.slice(0, LONGEST_DESCRIPTION);
  return [{ commit, context, state: 'failure', description }];
}
