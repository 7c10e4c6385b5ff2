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

  test('jumps from 2 to 10 without surge, and is exact after 50 deletions with the agent down', async ({
    scene,
  }) => {
    await new Web(scene).commit({ replicas: 2, subsets: TWO_AND_EIGHT, strategy: rolling(0, 1) });
    await scene.restsAt({ 'common v1': 2 });
    await scene.scale(10);
    await scene.restsAt({ 'common v1': 2, 'spot v1': 8 });
    expect(scene.monitor.born).toHaveLength(10);
    await scene.agent.kill();

    for (let deleted = 0; deleted < 50; deleted += 10) {
      // Without waiting for them to start, so that pods of every age go.
      await eventually(() => expect(scene.monitor.born).toHaveLength(10 + deleted));
      for (const pod of scene.monitor.born.slice(deleted, deleted + 10)) {
        scene.monitor.excuse(pod);
        await scene.lab.request('DELETE', scene.path('pods', pod.metadata.name));
      }
    }
    await eventually(() => expect(scene.monitor.born).toHaveLength(60));
    await scene.runs({ 'common v1': 2, 'spot v1': 8 });
  });

  test('is one workload to an autoscaler and to a disruption budget, to zero and back', async ({ scene }) => {
    const metadata = { name: 'web', namespace: scene.namespace };
    const selector = { matchLabels: { app: 'web' } };
    const budget = {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata,
      spec: { selector, maxUnavailable: '30%' },
    };
    const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const autoscaler = (count) => ({
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata,
      spec: { scaleTargetRef, minReplicas: count, maxReplicas: count },
    });
    const budgetShows = (status) =>
      eventually(async () => {
        const path = `/apis/policy/v1/namespaces/${scene.namespace}/poddisruptionbudgets/web`;
        expect((await scene.lab.request('GET', path)).status).toMatchObject(status);
      });
    const web = new Web(scene);
    await web.commit({
      replicas: 1,
      steps: STEPS,
      subsets: TWO_AND_EIGHT,
      strategy: rolling(0, 1),
      objects: [budget],
    });
    await scene.restsAt({ 'common v1': 1 });
    await scene.scale(0);
    await scene.restsAt({});
    await scene.scale(1);
    await scene.restsAt({ 'common v1': 1 });

    scene.monitor.expectTerms({ replicas: 6 });
    await web.commit({ objects: [budget, autoscaler(6)] });
    await scene.restsAt({ 'common v1': 2, 'spot v1': 4 });
    expect((await scene.get('deployments', 'web/scale')).status).toEqual({
      replicas: 6,
      selector: 'app=web',
    });
    scene.monitor.allow('v2', 1);
    await web.commit({ version: 'v2' });
    await scene.pausesAt(1, { 'common v1': 2, 'spot v1': 3, 'spot v2': 1 });
    // Three ReplicaSets, counted once: 30% of 6 rounds up to 2.
    await budgetShows({ expectedPods: 6, currentHealthy: 6, desiredHealthy: 4, disruptionsAllowed: 2 });

    scene.monitor.expectTerms({ replicas: 3 });
    await web.commit({ objects: [budget, autoscaler(3)] });
    await scene.runs({ 'common v1': 2, 'spot v2': 1 });
    await budgetShows({ expectedPods: 3, desiredHealthy: 2, disruptionsAllowed: 1 });
  });

  test('keeps the pods of a subset that asks for nothing, as the spread comes and goes', async ({
    scene,
  }) => {
    const web = new Web(scene);
    await web.commit({ strategy: rolling(0, 1) });
    await scene.runs({ v1: 4 });
    const files = web.files({ subsets: [subset('spot', 1), { name: 'anywhere' }] });
    // The monitor tells subsets by their affinity.
    scene.monitor.expectTerms({ subsets: [subset('spot', 1)] });
    await scene.sync(files);
    const { subsets } = await scene.restsAt({ 'spot v1': 1, v1: 3 });
    expect(subsets).toMatchObject([
      { name: 'spot', ready: 1 },
      { name: 'anywhere', wanted: 3, ready: 3 },
    ]);

    await web.commit({ subsets: undefined });
    await scene.runs({ v1: 4 });
    await eventually(async () => expect(await scene.names('releases')).toEqual([]));
    expect(scene.monitor.born).toHaveLength(6);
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
