import type { MergedPullRequest, Review } from '../../forge/forge.js';
import type { Rules } from './rules.js';

export interface Tally {
  /** The logins whose approval counts. */
  by: string[];
  /** Why they are too few. */
  refusal?: string;
}

/** `barred` maps the logins that may not review, in lower case, to the reason. */
export function tallyReviews(
  pullRequest: MergedPullRequest,
  reviews: Review[],
  { minReviews, approvers }: Pick<Rules, 'minReviews' | 'approvers'>,
  barred: Map<string, string>,
): Tally {
  const flawOf = ({ reviewer, verdict, commit, official, at }: Review): string | undefined => {
    const login = reviewer.toLowerCase();
    if (login === pullRequest.author.toLowerCase()) return 'is its author';
    if (barred.has(login)) return barred.get(login);
    if (verdict === 'changesRequested') return 'asked for changes';
    if (commit === undefined) return 'may not have seen what was merged';
    if (commit !== pullRequest.head) return 'did not review its last commit';
    if (verdict === 'dismissed') return 'had the review dismissed';
    if (at > pullRequest.mergedAt) return 'reviewed it after the merge';
    if (!official) return 'may not approve in this repository';
    const isListed = approvers.length === 0 || approvers.some((name) => name.toLowerCase() === login);
    return isListed ? undefined : "is not among the agent's approvers";
  };

  const latest = new Map<string, Review>();
  for (const review of reviews) {
    // What was said after the merge neither adds to the merge's reviews nor takes from them.
    if (review.at <= pullRequest.mergedAt || !latest.has(review.reviewer))
      latest.set(review.reviewer, review);
  }
  const judged = [...latest.values()].map((review) => ({ reviewer: review.reviewer, flaw: flawOf(review) }));
  const by = judged.filter(({ flaw }) => flaw === undefined).map(({ reviewer }) => reviewer);
  if (by.length >= minReviews) return { by };

  const flaws = judged.flatMap(({ reviewer, flaw }) => (flaw === undefined ? [] : `${reviewer} ${flaw}`));
  const count = `${by.length} of the ${minReviews} valid reviews that it needs`;
  return {
    by,
    refusal: `pull request #${pullRequest.number} was merged with ${count}${flaws.length > 0 ? `: ${flaws.join(', ')}` : ''}`,
  };
}
