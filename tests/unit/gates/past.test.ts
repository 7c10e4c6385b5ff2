import { expect, test } from 'vitest';
import { History } from '../../../agent/history/history.js';
import { pastOf } from '../../../agent/history/past.js';
import { image } from '../../support/proofs.js';
import { setUpRemote } from '../git/remote.js';

test('the changes since the stable revision include both sides of a merge', async () => {
  const { repository, openArchive } = await setUpRemote();
  const { git, commit } = repository;
  const stable = await commit(image('v1'), 'Stable');
  const onMain = await commit(image('v2'), 'On main');
  await commit(image('v3'), 'Tree of the branch');
  const onBranch = await git('commit-tree', 'HEAD^{tree}', '-p', stable, '-m', 'On a branch');
  await commit(image('v4'), 'Tree of the merge');
  const tip = await git(
    'commit-tree',
    'HEAD^{tree}',
    '-p',
    onBranch,
    '-p',
    onMain,
    '-m',
    'Update the branch',
  );
  await git('push', '--force', 'origin', `${tip}:refs/heads/main`);

  const history = new History(openArchive());
  const stableRevision = await history.revisionAt(stable, 'shop/web');
  const { changes, ...rest } = await pastOf(history, 'shop/web', {
    tip,
    began: '0'.repeat(39) + '1',
    stableRevision,
  });
  expect(changes.map(({ origin }) => origin.id).sort()).toEqual([onBranch, onMain, tip].sort());
  expect(rest).toEqual({ before: stable, isCutShort: false });
});
