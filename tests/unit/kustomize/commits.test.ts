import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { revertOf } from '../../../agent/forge/revert.js';
import { History } from '../../../agent/history/history.js';
import { readDeclaration } from '../../../agent/manifests/read-declaration.js';
import { readFolder } from '../../../agent/manifests/read-folder.js';
import { mergeFiles } from '../../../agent/plan/merge-files.js';
import { objectChanges } from '../../../agent/plan/object-changes.js';
import { setUpRemote } from '../git/remote.js';
import { BASE, configMap, edited, example, filesBuiltFrom, program, PRODUCTION, STAGING } from './builds.js';

const greeted = edited(BASE, 'hello', 'hi');

it('builds the same from the tip, from history and from a checkout, with a base outside the path', async () => {
  vi.stubEnv('GITWEIR_KUSTOMIZE', program);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { repository, open, openArchive } = await setUpRemote();
  const path = 'overlays/production';
  const first = await repository.commit(example, 'Add the overlays');
  const second = await repository.commit(greeted, 'Greet');
  const source = open({ path });
  const files = await source.files(await source.poll());
  expect(files).toEqual(await readFolder(join(repository.workDir, path)));

  const { revision } = readDeclaration(files).workloads[0].spec;
  const history = new History(openArchive({ path }));
  expect(await history.revisionAt(second, 'production/web')).toBe(revision);
  expect(await history.revisionAt(first, 'production/web')).toMatch(new RegExp(`^(?!${revision})\\w{10}$`));

  await symlink('../../..', join(repository.workDir, path, 'out'));
  await repository.commit(edited(PRODUCTION, '../../base', 'out'), 'Leave the repository');
  expect(readDeclaration(await source.files(await source.poll()))).toMatchObject({
    workloads: [],
    problems: [{ file: 'kustomization.yaml', line: 5, message: expect.stringContaining('outside the repo') }],
  });
});

it('offers no revert of a built workload', async () => {
  const [lastStable, tip] = [await filesBuiltFrom(example), await filesBuiltFrom(greeted)];
  const stableRevision = readDeclaration(lastStable).workloads[0].spec.revision;
  expect(revertOf({ namespace: 'production', name: 'web', stableRevision, tip, lastStable })).toEqual({
    unsafe: `it is built by ${PRODUCTION}; revert the commit that changed it`,
  });
});

describe('a plan', () => {
  const merge = async (base, tip, head) =>
    mergeFiles(await filesBuiltFrom(base), await filesBuiltFrom(tip), await filesBuiltFrom(head));
  const scaled = edited(PRODUCTION, 'count: 3', 'count: 4');

  it('merges changes to different overlays', async () => {
    const staged = edited(STAGING, 'v2', 'v3');
    expect(await merge(example, scaled, staged)).toEqual({
      files: await filesBuiltFrom({ ...scaled, [STAGING]: staged[STAGING] }),
    });
  });

  it('is not made from two builds of one overlay', async () => {
    expect(await merge(example, scaled, greeted)).toEqual({ conflicts: [PRODUCTION] });
  });

  it('is not made when one side adds an overlay and the other changes its base', async () => {
    const without = (files) => Object.fromEntries(Object.entries(files).filter(([path]) => path !== STAGING));
    expect(await merge(without(example), example, without(greeted))).toEqual({
      conflicts: [PRODUCTION, STAGING],
    });
  });

  it('is not made when one side adds a manifest to a folder that the other began to build', async () => {
    const plain = { 'a.yaml': configMap('a') };
    const built = { ...plain, 'kustomization.yaml': 'resources: [a.yaml]' };
    expect(await merge(plain, built, { ...plain, 'b.yaml': configMap('b') })).toEqual({
      conflicts: ['kustomization.yaml'],
    });
  });

  it('does not show the objects of a failed build as removed', async () => {
    const broken = await filesBuiltFrom(edited(STAGING, '../../base', '../../bsae'));
    expect(objectChanges(await filesBuiltFrom(example), broken)).toEqual([]);
  });
});
