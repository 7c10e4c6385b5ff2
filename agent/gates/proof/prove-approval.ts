import type { ApprovalSpec } from '../../../schemas/types/release.js';
import type { History, Stretch } from '../../history/history.js';
import { pastOf, type ReleaseSpan } from '../../history/past.js';
import { sameData } from '../../manifests/digest.js';
import { isFoundRevision } from '../../release/custody/read-cells.js';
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

export interface ApprovalQuestion extends ReleaseSpan {
  key: string;
  approval: ApprovalSpec;
}

/** Who stands behind the approval that the tip holds for a workload, and whether the rules are content. */
export async function proveApproval(question: ApprovalQuestion, sources: Sources): Promise<Proven | Refused> {
  const { key, tip, approval } = question;
  const { rules, history, witness } = sources;
  const holdsIt = async (commit: string): Promise<boolean> =>
    (await history.approvalsAt(commit, key)).some((filed) => sameData(filed, approval));
  const stretch = await history.stretchFrom(tip, holdsIt);

  const signed = rules.keys && (await signedOrigin(stretch, rules.keys));
  if (signed && ('refusal' in signed || rules.minReviews === 0)) return signed;

  const merge = await mergeThatBrought(stretch, holdsIt, witness);
  if (!merge || !witness) return withoutPullRequest(stretch);
  const { by, refusal } = await witness.tally(merge, () => changesReleased(question, history));
  if (refusal !== undefined) return { refusal };
  const { mergedBy } = merge.pullRequest;
  return provenBy(merge, by.length === 0 && mergedBy !== undefined ? [mergedBy] : by);
}

/** What the reviewers saw decides, and not the merge commit, into which anything can be slipped. */
async function mergeThatBrought(
  stretch: Stretch,
  holdsIt: (commit: string) => Promise<boolean>,
  witness: Witness | undefined,
): Promise<Merge | undefined> {
  for await (const merge of witness?.mergesIn(stretch) ?? [])
    if (!(await holdsIt(merge.base)) && (await holdsIt(merge.pullRequest.head))) return merge;
  return undefined;
}

async function changesReleased(question: ApprovalQuestion, history: History): Promise<Stretch[] | Refused> {
  const { changes, isCutShort } = await pastOf(history, question.key, question);
  // No commit declares a revision that was found running, so the search for it never ends by itself.
  if (!isCutShort || (isFoundRevision(question.stableRevision ?? '') && changes.length > 0)) return changes;
  return {
    refusal:
      'the stable revision lies too far back to tell all authors; revert to it, and make the change anew',
  };
}
