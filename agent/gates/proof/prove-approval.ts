import type { History, Stretch } from '../../history/history.js';
import { sameData } from '../../manifests/digest.js';
import type { Proven, Refused } from './finding.js';
import { provenBy, withoutPullRequest } from './reviewed.js';
import type { Rules } from './rules.js';
import { signedOrigin } from './signed.js';
import type { Merge, Witness } from './witness.js';

export interface Sources {
  rules: Rules;
  history: History;
  /** Undefined without a forge. */
  witness: Witness | undefined;
}

export interface ApprovalQuestion {
  key: string;
  tip: string;
  stableRevision: string | undefined;
}

/** Who stands behind the approval that the tip holds for a workload, and whether the rules are content. */
export async function proveApproval(question: ApprovalQuestion, sources: Sources): Promise<Proven | Refused> {
  const { key, tip, stableRevision } = question;
  const { rules, history, witness } = sources;
  const stretch = await history.stretchFrom(tip, (commit) => history.approvalAt(commit, key));

  const signed = rules.keys && (await signedOrigin(stretch, rules.keys));
  if (signed && ('refusal' in signed || rules.minReviews === 0)) return signed;

  const merge = await mergeThatBrought(stretch, question, sources);
  if (!merge || !witness) return withoutPullRequest(stretch);
  const changes = async (): Promise<Stretch[]> => (await history.pastOf(key, tip, stableRevision)).changes;
  const { by, refusal } = await witness.tally(merge, changes);
  if (refusal !== undefined) return { refusal };
  const { mergedBy } = merge.pullRequest;
  return provenBy(merge, by.length === 0 && mergedBy !== undefined ? [mergedBy] : by);
}

/** What the reviewers saw decides, and not the merge commit, into which anything can be slipped. */
async function mergeThatBrought(
  stretch: Stretch,
  { key, tip }: ApprovalQuestion,
  { history, witness }: Sources,
): Promise<Merge | undefined> {
  const approval = await history.approvalAt(tip, key);
  const holdsIt = async (commit: string): Promise<boolean> =>
    sameData(await history.approvalAt(commit, key), approval);
  for await (const merge of witness?.mergesIn(stretch) ?? [])
    if (!(await holdsIt(merge.base)) && (await holdsIt(merge.pullRequest.head))) return merge;
  return undefined;
}
