import { describe, expect } from 'vitest';
import { aWhile, eventually } from './support/eventually.js';
import { test } from './support/scene.js';
import { rolling, STEPS, subset, TWO_AND_EIGHT, Web } from './support/web.js';

describe.concurrent('a spread workload', () => {
  test('fills its subsets in order, empties them in reverse, and reports pods beyond all quotas', async ({
    scene,
  }) => {
    await new Web(scene).commit({ replicas: 1, subsets: TWO_AND_EIGHT, strategy: rolling(0, 1) });
    await scene.restsAt({ 'common v1': 1 });
    await scene.scale(12);
    await scene.runs({ 'common v1': 2, 'spot v1': 8, v1: 2 });
    await scene.releaseReports({
      phase: 'Healthy',
      warnings: ['pods beyond all quotas run in no subset: 2'],
    });
    await scene.scale(3);
    await scene.restsAt({ 'common v1': 2, 'spot v1': 1 });
    expect(scene.monitor.born).toHaveLength(12);
  });

  test('has deleted pods replaced in their own subset while the agent is down', async ({ scene }) => {
    await new Web(scene).commit({ replicas: 10, subsets: TWO_AND_EIGHT });
    await scene.restsAt({ 'common v1': 2, 'spot v1': 8 });
    await scene.agent.kill();
    for (const pod of scene.monitor.pods()) {
      scene.monitor.excuse(pod);
      await scene.lab.request('DELETE', scene.path('pods', pod.metadata.name));
    }
    await eventually(() => expect(scene.monitor.born).toHaveLength(20));
    await scene.runs({ 'common v1': 2, 'spot v1': 8 });
  });

  test('keeps its step and its totals when it is scaled in a pause, both ways', async ({ scene }) => {
    const web = new Web(scene);
    await web.commit({
      replicas: 10,
      steps: STEPS.slice(1),
      subsets: [subset('common', '20%'), subset('spot', '80%')],
      strategy: rolling(1, 0),
    });
    await scene.restsAt({ 'common v1': 2, 'spot v1': 8 });
    scene.monitor.allow('v2', 5);
    await web.commit({ version: 'v2' });
    await scene.pausesAt(1, { 'common v1': 1, 'common v2': 1, 'spot v1': 4, 'spot v2': 4 });

    scene.monitor.allow('v2', 10);
    await web.commit({ replicas: 20 });
    await scene.pausesAt(1, { 'common v1': 2, 'common v2': 2, 'spot v1': 8, 'spot v2': 8 });
    await web.commit({ replicas: 5 });
    await scene.pausesAt(1, { 'common v2': 1, 'spot v1': 2, 'spot v2': 2 });
  });

  test('moves only the pods of a subset whose patch changed, and honours a null in it', async ({ scene }) => {
    const web = new Web(scene);
    const template = {
      metadata: { labels: { app: 'web', tier: 'gold' } },
      spec: { containers: [{ name: 'web', image: 'example.test/web:v1' }] },
    };
    await web.commit({ steps: STEPS, spec: { template }, subsets: [subset('common', 1), subset('spot', 3)] });
    await scene.restsAt({ 'common v1': 1, 'spot v1': 3 });
    await web.commit({
      subsets: [subset('common', 1, { metadata: { labels: { tier: null } } }), subset('spot', 3)],
    });
    await eventually(() => expect(scene.monitor.born).toHaveLength(5));
    await scene.restsAt({ 'common v1': 1, 'spot v1': 3 });
    expect(scene.monitor.born[4].metadata.labels).not.toHaveProperty('tier');

    await aWhile();
    const writes = (await scene.writes()).length;
    await aWhile();
    expect(await scene.writes()).toHaveLength(writes);
  });

  test('under Recreate starts no new pod until the old ones have exited', async ({ scene }) => {
    const web = new Web(scene);
    await web.commit({ subsets: [subset('common', 1), subset('spot', 3)], strategy: { type: 'Recreate' } });
    await scene.restsAt({ 'common v1': 1, 'spot v1': 3 });
    const slowPod = scene.path('pods', scene.podNames()[0]);
    await scene.lab.request('PATCH', slowPod, { metadata: { finalizers: ['example.test/slow'] } });

    scene.monitor.expectTerms({ maxUnavailable: '100%' });
    await web.commit({ version: 'v2' });
    await scene.releaseReports({ message: expect.stringContaining('old pods to exit') });
    await aWhile();
    scene.monitor.allow('v2');
    await scene.lab.request('PATCH', slowPod, { metadata: { finalizers: null } });
    await scene.restsAt({ 'common v2': 1, 'spot v2': 3 });
  });
});
