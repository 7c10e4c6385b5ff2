import type { PullRequestNote, Release, ReleaseStatus, Run } from '../../../schemas/types/release.js';
import { policyFor } from '../../gates/checks.js';
import { keyOf } from '../../kube/objects.js';
import { digest } from '../../manifests/digest.js';
import { firstUnapprovedStep } from '../../release/planner/stage.js';

/** The one pull request that a release calls for. */
export type Need = { id: string; key: string; revision: string } & (
  { purpose: 'approve'; step: number } | { purpose: 'revert'; stableRevision: string }
);

/** What came of a need. */
export interface ProposalNote {
  id: string;
  pullRequest?: PullRequestNote;
  /** Why none can be opened. */
  problem?: string;
}

/**
 * Its id ends the name of the pull request's branch, and follows from the Release alone. That is how a
 * restarted agent finds the pull request again, open or closed, and knows any other for superseded.
 */
export function needOf(
  release: Pick<Release, 'metadata' | 'spec'>,
  { ledger, history }: Pick<ReleaseStatus, 'ledger' | 'history'>,
): Need | undefined {
  const { run, aborted, stable } = ledger;
  const { revision, approval, policy } = release.spec;
  const key = keyOf(release);
  const startedAt = history?.[0]?.startedAt;

  if (aborted?.revision === revision && stable) {
    const id = `revert/${key}_${revision}_${digest([startedAt, stable.id], 6)}`;
    return { id, key, revision, purpose: 'revert', stableRevision: stable.id };
  }
  const step = run && stepToApprove(run, policyFor(ledger, policy)?.automaticSteps ?? []);
  if (!run || step === undefined) return undefined;
  // Another Approval file on the branch would conflict with the pull request, so it takes a new one.
  const id = `approve/${key}_${run.target.id}_step${step}_${digest([startedAt, run.step, approval], 6)}`;
  return { id, key, revision: run.target.id, purpose: 'approve', step };
}

/** The workload that a need's id is about. */
export function keyIn(id: string): string | undefined {
  return /^(?:approve|revert)\/([^_]+)_/.exec(id)?.[1];
}

function stepToApprove(run: Run, automaticSteps: number[]): number | undefined {
  const step = firstUnapprovedStep(run);
  return step < run.step || (step === run.step && !automaticSteps.includes(step)) ? step : undefined;
}
