import { describe, expect, it, onTestFinished } from 'vitest';
import { afterBaseChanges } from '../../agent/forge/api/adapter.js';
import { ApiClient } from '../../agent/forge/api/client.js';
import { baseChangesOf } from '../../agent/forge/api/gitea-timeline.js';
import type { PullRequest } from '../../agent/forge/forge.js';
import { startJsonServer, type Reply } from './support/json-server.js';

const time = (second: number) => new Date(second * 1000).toISOString();

it.each([
  ['keeps its commit after the last change of base', [time(10), time(19)], 'a'],
  ['loses its commit in the second of a change', [time(20)], undefined],
  ['loses its commit between two changes', [time(30), time(10)], undefined],
  ['loses its commit if a change has no readable time', [time(10), ''], undefined],
])('a review %s', (_, changes, commit) => {
  expect(afterBaseChanges([{ commit: 'a', at: 20_000 }], changes)).toEqual([{ commit, at: 20_000 }]);
});

describe('a Gitea timeline that comes only in pages', () => {
  const page = (type: string) => ({ body: [{ type, created_at: time(20) }] });
  const EMPTY = { body: null };

  async function changesIn(state: PullRequest['state'], pages: Reply[]) {
    const server = await startJsonServer(
      ({ url }) => pages[Number(url.searchParams.get('page') ?? 1) - 1] ?? EMPTY,
    );
    onTestFinished(server.stop);
    const api = new ApiClient({ root: server.url, token: async () => 'token' });
    return baseChangesOf(api, '/repos/author/shop', { number: 1, state } as PullRequest);
  }

  it('is read past an empty page, up to the merge', async () => {
    const pages = [page('review'), EMPTY, page('change_target_branch'), page('merge_pull')];
    expect(await changesIn('merged', pages)).toEqual([time(20)]);
  });

  it('is read past a short page before the merge', async () => {
    expect(await changesIn('open', [page('review'), page('change_target_branch')])).toEqual([time(20)]);
  });

  it('fails if a page is refused, or the merge never shows', async () => {
    const refused = { status: 404, body: {} };
    await expect(changesIn('merged', [page('review'), refused])).rejects.toMatchObject({ status: 404 });
    await expect(changesIn('merged', [page('review')])).rejects.toThrow('does not reach its end');
  });
});
