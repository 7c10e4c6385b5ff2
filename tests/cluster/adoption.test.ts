import { describe, expect } from 'vitest';
import { aWhile, eventually } from './support/eventually.js';
import { test } from './support/scene.js';
import { rolling, STEPS, subset, Web } from './support/web.js';

async function runningByHand(scene, settings = {}) {
  const web = new Web(scene);
  await web.applyByHand(settings);
  await scene.runs({ v1: 4 });
  return web;
}

describe.concurrent('a Deployment that was there before gitweir', () => {
  test('is adopted with no pod restarted when it matches git, and its next change is gated', async ({
    scene,
  }) => {
    const container = { resources: { requests: { cpu: '1000m' } }, env: [{ name: 'OLD', value: '1' }] };
    const web = await runningByHand(scene, { container });
    const pods = scene.podNames();
    await web.commit({ steps: STEPS });
    const status = await scene.restsAt({ v1: 4 });
    await aWhile();
    expect(status.stableRevision).toBe(status.targetRevision);
    expect(scene.monitor.born.map(({ metadata }) => metadata.name).sort()).toEqual(pods);

    scene.monitor.allow('v2', 1);
    await web.commit({ version: 'v2', container: undefined });
    await scene.pausesAt(1, { v1: 3, v2: 1 });
    scene.monitor.allow('v2');
    await scene.decide('approve', '--all');
    await scene.restsAt({ v2: 4 });
    await aWhile();
    // kubectl owned this variable, so a plain apply would have kept it.
    expect((await scene.get('deployments')).spec.template.spec.containers[0].env).toBeUndefined();
    expect(scene.monitor.born).toHaveLength(8);
  });

  test('keeps the pods of a kubectl rollout restart, before adoption and after', async ({ scene }) => {
    const web = await runningByHand(scene);
    const restart = async (born) => {
      await scene.kubectl('rollout', 'restart', 'deployment/web');
      await eventually(() => expect(scene.monitor.born).toHaveLength(born));
      await scene.runs({ v1: 4 });
    };
    await restart(8);
    await web.commit({ steps: STEPS });
    await scene.restsAt({ v1: 4 });
    await aWhile();
    await restart(12);

    scene.monitor.allow('v2', 1);
    await web.commit({ version: 'v2' });
    await scene.pausesAt(1, { v1: 3, v2: 1 });
    await web.commit({ version: 'v1' });
    await scene.restsAt({ v1: 4 });
    await aWhile();
    expect(scene.monitor.born).toHaveLength(14);
  });

  test('goes through the steps when the first commit differs from it, and a revert to it cancels them', async ({
    scene,
  }) => {
    const web = await runningByHand(scene);
    await scene.kubectl('rollout', 'restart', 'deployment/web');
    await eventually(() => expect(scene.monitor.born).toHaveLength(8));
    await scene.runs({ v1: 4 });
    scene.monitor.allow('v2', 1);
    await web.commit({ version: 'v2', steps: STEPS });
    expect((await scene.pausesAt(1, { v1: 3, v2: 1 })).stableRevision).toMatch(/^live-/);

    await web.commit({ version: 'v1' });
    const status = await scene.restsAt({ v1: 4 });
    expect(status.stableRevision).toBe(status.targetRevision);
    expect(scene.monitor.born).toHaveLength(10);
  });

  test('falls back on the pods that serve when its own rollout is stuck', async ({ scene }) => {
    const web = await runningByHand(scene, { strategy: rolling(1, 0) });
    scene.monitor.allow('broken', 1);
    await web.applyByHand({ version: 'broken' });
    await eventually(() => expect(scene.layout()).toEqual({ v1: 4, broken: 1 }));

    scene.monitor.allow('v2', 1);
    await web.commit({ version: 'v2', steps: STEPS });
    await scene.pausesAt(1, { v1: 3, v2: 1 });
  });

  test('is left alone while someone else has it paused', async ({ scene }) => {
    const web = await runningByHand(scene);
    await scene.kubectl('rollout', 'pause', 'deployment/web');
    await scene.kubectl('set', 'image', 'deployment/web', 'web=example.test/web:v2');
    await scene.syncWithErrors(web.files({ version: 'v2', steps: STEPS }));
    await scene.releaseReports({
      phase: 'Blocked',
      message: expect.stringContaining('paused by someone else'),
    });
    expect(
      (await scene.writes()).filter(({ resource, dryRun }) => resource === 'deployments' && !dryRun),
    ).toEqual([]);
  });

  test('moves into the subsets of a new spread inside its budget, under its own pod-template-hash', async ({
    scene,
  }) => {
    const web = await runningByHand(scene, { strategy: rolling(1, 0) });
    await web.commit({ subsets: [subset('common', 1), subset('spot', 3)] });
    await scene.restsAt({ 'common v1': 1, 'spot v1': 3 });
    expect(new Set(scene.monitor.born.map(({ metadata }) => metadata.labels['pod-template-hash'])).size).toBe(
      1,
    );
  });

  test('is adopted with no pod restarted when only an old default pull policy differs', async ({ scene }) => {
    const web = new Web(scene);
    scene.monitor.allow('latest');
    await web.commit({ version: 'latest' });
    await scene.runs({ latest: 4 });
    await web.commit({ version: 'v1' });
    await scene.runs({ v1: 4 });
    await web.commit({ steps: STEPS });
    await scene.restsAt({ v1: 4 });
    await aWhile();
    expect(scene.monitor.born).toHaveLength(8);
  });

  test('falls back on the pods that serve even when git declares the template that is stuck', async ({
    scene,
  }) => {
    const web = await runningByHand(scene, { strategy: rolling(1, 0) });
    scene.monitor.allow('broken', 1);
    await web.applyByHand({ version: 'broken' });
    await eventually(() => expect(scene.layout()).toEqual({ v1: 4, broken: 1 }));
    await web.commit({ steps: STEPS });
    await scene.releaseReports({ stableRevision: expect.stringMatching(/^live-/) });
    await web.commit({ version: 'v1' });
    await scene.restsAt({ v1: 4 });
  });
});
