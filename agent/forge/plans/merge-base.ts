import type { Archive } from '../../git/archive.js';
import type { Forge, PullRequest } from '../forge.js';

const MOST_COMMITS_WALKED = 30;

/**
 * A forge may list a new head before it has worked out the new merge base. Right after a rebase, or a merge of
 * the branch, the branch's own changes would then pass for the pull request's. So the tip is looked for first.
 */
export async function mergeBaseOf(
  pullRequest: PullRequest,
  tip: string,
  { forge, archive }: { forge: Forge; archive: Archive },
): Promise<string> {
  const claimed = await forge.mergeBaseOf(pullRequest);
  if (claimed === tip) return tip;
  const ancestors = new Set([pullRequest.head]);
  for (const commit of ancestors) {
    if (ancestors.has(tip) || ancestors.size > MOST_COMMITS_WALKED) break;
    if (commit === claimed) continue;
    for (const parent of (await archive.commit(commit)).parents) ancestors.add(parent);
  }
  return ancestors.has(tip) ? tip : claimed;
}
