import { expect } from 'vitest';
import { aWhile } from './support/eventually.js';
import { test } from './support/scene.js';
import { canaryAtFirstStep } from './support/web.js';

test('a freeze holds an approved step and a new release, but not a revert, and is read live', async ({
  scene,
}) => {
  const web = await canaryAtFirstStep(scene);
  const metadata = { name: 'web', namespace: scene.namespace };
  const freeze = {
    apiVersion: 'gitweir.io/v1alpha1',
    kind: 'ReleasePolicy',
    metadata,
    spec: { freezes: [{ cron: '0 * * * *', duration: '2h' }] },
  };
  const isFrozen = { phase: 'Progressing', message: expect.stringContaining('a freeze lasts until') };
  await web.commit({ objects: [freeze] });
  await scene.decide('approve', '--all');
  await scene.releaseReports({ ...isFrozen, currentStepIndex: 1 });

  await web.commit({ version: 'v1' });
  await scene.restsAt({ v1: 4 });
  await web.commit({ version: 'v3' });
  await scene.releaseReports(isFrozen);
  await aWhile();

  scene.monitor.allow('v3', 1);
  await web.commit({ objects: undefined });
  await scene.pausesAt(1, { v1: 3, v3: 1 });
});
