import { describe, expect } from 'vitest';
import { aWhile, eventually } from './support/eventually.js';
import { versionOf } from './support/pod-monitor.js';
import { canaryWeight, leavesNoTrace, routedCanary } from './support/routed-web.js';
import { test } from './support/scene.js';
import { rolling, STEPS, subset, toYaml, Web } from './support/web.js';

const ONE_AND_THREE = [subset('common', 1), subset('spot', 3)];

describe.concurrent('an extra-workload canary', () => {
  test("runs beside a spread, outside the Deployment's selector, and is discarded at promotion", async ({
    scene,
  }) => {
    const web = new Web(scene);
    const patchPodTemplateMetadata = { labels: { app: 'web-next' }, annotations: { note: 'canary' } };
    const steps = [{ replicas: '75%' }];
    await web.commit({
      style: 'Canary',
      steps,
      subsets: ONE_AND_THREE,
      extraPods: 3,
      rollout: { canary: { patchPodTemplateMetadata } },
    });
    await scene.restsAt({ 'common v1': 1, 'spot v1': 3 });
    scene.monitor.allow('v2', 3);
    await web.commit({ version: 'v2' });
    const status = await scene.pausesAt(1, { 'common v1': 1, 'common v2': 1, 'spot v1': 3, 'spot v2': 2 });
    expect(status).toMatchObject({
      pods: '4/4',
      subsets: [{ wanted: 1 }, { wanted: 3, revisions: [{ ready: 3 }, { ready: 2, extra: true }] }],
    });
    for (const { metadata } of scene.monitor.born.slice(4))
      expect(metadata).toMatchObject(patchPodTemplateMetadata);

    // Its cells hang on the Deployment, so they outlive the Release.
    await scene.agent.kill();
    await scene.lab.request('DELETE', scene.path('releases', 'web'));
    scene.startAgent();
    await scene.releaseReports({ phase: 'AwaitingApproval' });
    expect(scene.monitor.born).toHaveLength(7);

    scene.monitor.allow('v2');
    await scene.decide('approve', '--all');
    await scene.restsAt({ 'common v2': 1, 'spot v2': 3 });
    await leavesNoTrace(scene);
    expect(scene.monitor.pods().map(({ metadata }) => metadata.labels.app)).toEqual([
      'web',
      'web',
      'web',
      'web',
    ]);
  });

  test('and its route stay when the promoted pods cannot start', async ({ scene }) => {
    const web = await routedCanary(scene, {
      style: 'Canary',
      steps: [{ replicas: 1, traffic: '20%' }],
      strategy: rolling(1, 0),
    });
    await scene.kubectl('create', 'quota', 'pods', '--hard=pods=5');
    await eventually(async () =>
      expect((await scene.get('resourcequotas', 'pods')).status.used).toBeDefined(),
    );
    await scene.decide('approve', '--all');
    await web.commit({ spec: { progressDeadlineSeconds: 1 } });
    await scene.releaseReports({
      phase: 'Blocked',
      traffic: '20%',
      message: expect.stringContaining('exceeded quota'),
    });
    expect(await canaryWeight(scene)).toBe('20');
    expect(scene.layout()).toEqual({ v1: 4, v2: 1 });
  });
});

describe.concurrent('blue-green', () => {
  test('keeps every old pod through a last pause at 100%, and promotes a CloneSet with the same new pods', async ({
    scene,
  }) => {
    const web = new Web(scene);
    const asCloneSet = (changes) => {
      const files = web.files(changes);
      for (const path of ['web/deployment.yaml', 'web/rollout.yaml', 'web/spread.yaml']) {
        files[path] = files[path].replace(
          /apps\/v1(\n *kind:) Deployment/,
          'apps.kruise.io/v1alpha1$1 CloneSet',
        );
      }
      return files;
    };
    await scene.sync(
      asCloneSet({ style: 'BlueGreen', steps: STEPS.slice(1), subsets: ONE_AND_THREE, extraPods: 4 }),
    );
    await scene.restsAt({ 'common v1': 1, 'spot v1': 3 });
    scene.monitor.allow('v2', 2);
    await scene.sync(asCloneSet({ version: 'v2' }));
    await scene.pausesAt(1, { 'common v1': 1, 'common v2': 1, 'spot v1': 3, 'spot v2': 1 });
    scene.monitor.allow('v2', 4);
    await scene.decide('approve', '--step', '1');
    await scene.pausesAt(2, { 'common v1': 1, 'common v2': 1, 'spot v1': 3, 'spot v2': 3 });
    await scene.decide('approve', '--all');
    await scene.restsAt({ 'common v2': 1, 'spot v2': 3 });
    expect(scene.monitor.born).toHaveLength(8);
  });
});

describe.concurrent('a partition step', () => {
  test('passes with as many unavailable pods as failureThreshold allows', async ({ scene }) => {
    const web = new Web(scene);
    const steps = [{ replicas: 2 }, { replicas: 3 }];
    await web.commit({ steps, strategy: rolling(2, 2), rollout: { canary: { failureThreshold: 1 } } });
    await scene.restsAt({ v1: 4 });
    scene.monitor.allow('v2', 3);
    await web.commit({ version: 'v2' });
    await scene.pausesAt(1, { v1: 2, v2: 2 });
    const setReady = (pod, ready) =>
      scene.kubectl('annotate', '--overwrite', 'pod', pod.metadata.name, `lab.gitweir.io/ready=${ready}`);
    const [first, second] = scene.monitor.pods().filter((pod) => versionOf(pod) === 'v2');
    await Promise.all([setReady(first, false), setReady(second, false)]);
    await scene.releaseReports({ pods: '2/4' });
    await scene.decide('approve', '--step', '1');
    await aWhile();
    await scene.releaseReports({ phase: 'Progressing', currentStepIndex: 1 });
    await setReady(second, true);
    await scene.releaseReports({ phase: 'AwaitingApproval', currentStepIndex: 2, pods: '3/4' });
  });

  test("follows a real autoscaler both ways, and git's count is never written", async ({ scene }) => {
    const web = new Web(scene);
    const autoscaler = (count) => {
      scene.monitor.expectTerms({ replicas: count });
      const spec = {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
        minReplicas: count,
        maxReplicas: count,
      };
      return {
        'hpa.yaml': toYaml({
          apiVersion: 'autoscaling/v2',
          kind: 'HorizontalPodAutoscaler',
          metadata: { name: 'web', namespace: scene.namespace },
          spec,
        }),
      };
    };
    await web.commit({ replicas: 2, steps: [{ replicas: '10%' }] });
    await scene.restsAt({ v1: 2 });
    await scene.sync(autoscaler(12));
    await scene.restsAt({ v1: 12 });

    scene.monitor.allow('v2', 2);
    const files = web.files({ version: 'v2' });
    await scene.sync({
      'web/deployment.yaml': files['web/deployment.yaml'].replace('replicas: 2', 'replicas: 3'),
    });
    await scene.pausesAt(1, { v1: 10, v2: 2 });
    await scene.sync(autoscaler(5));
    await scene.runs({ v1: 4, v2: 1 });
  });
});
