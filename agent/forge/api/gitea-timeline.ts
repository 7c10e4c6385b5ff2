import { ForgeError, type PullRequest } from '../forge.js';
import type { ApiClient } from './client.js';
import { query } from './paths.js';

interface Entry {
  type: string;
  created_at: string;
}

const PAGE_SIZE = 50;
const MOST_PAGES = 100;

/** When the pull request's base branch was changed. */
export async function baseChangesOf(api: ApiClient, repo: string, pull: PullRequest): Promise<string[]> {
  const timeline = await timelineAt(api, `${repo}/issues/${pull.number}/timeline`, pull.state === 'merged');
  return timeline.filter(({ type }) => type === 'change_target_branch').map(({ created_at }) => created_at);
}

/** `ApiClient.list` would stop after one page, because this list gives a page's length as its total. */
async function timelineAt(api: ApiClient, path: string, merged: boolean): Promise<Entry[]> {
  const read = async (paging: Record<string, number>): Promise<Entry[]> =>
    (await api.get<Entry[] | null>(path + query(paging))) ?? [];

  // Some versions ignore the limit unless a page is named, and give everything at once.
  const unpaged = await read({ limit: 1 });
  if (unpaged.length > 1) return unpaged;

  const timeline: Entry[] = [];
  for (let page = 1; page <= MOST_PAGES; page++) {
    const entries = await read({ page, limit: PAGE_SIZE });
    timeline.push(...entries);
    // Comments on code are dropped after paging, so even an empty page may not be the last. Only the merge proves
    // that no change of base follows. Before it, when no review counts yet, an empty page has to do.
    if (merged ? entries.some(({ type }) => type === 'merge_pull') : entries.length === 0) return timeline;
  }
  throw new ForgeError(0, `${path} does not reach its end in ${MOST_PAGES} pages`);
}
