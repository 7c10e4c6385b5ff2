import { describe, expect } from 'vitest';
import { aWhile, eventually } from './support/eventually.js';
import { test } from './support/scene.js';
import { canaryAtFirstStep, deploymentOf, toYaml, TWO_AND_EIGHT, Web } from './support/web.js';

describe.concurrent('the size guard', () => {
  test('keeps the Deployment controller from growing a lone cell past its quota', async ({ scene }) => {
    await new Web(scene).commit({ replicas: 2, subsets: TWO_AND_EIGHT });
    await scene.restsAt({ 'common v1': 2 });
    await scene.agent.kill();
    await scene.scale(10);

    await aWhile();
    const { metadata, status } = await scene.get('deployments');
    expect(status.observedGeneration, 'the controller is being denied').toBeLessThan(metadata.generation);
    expect(scene.layout()).toEqual({ 'common v1': 2 });

    scene.startAgent();
    await scene.restsAt({ 'common v1': 2, 'spot v1': 8 });
  });

  test('freezes the status of a Deployment whose lone cell stays short, so the agent reports for it', async ({
    scene,
  }) => {
    await new Web(scene).commit({ replicas: 2, subsets: TWO_AND_EIGHT });
    await scene.restsAt({ 'common v1': 2 });
    await scene.kubectl('create', 'quota', 'sets', '--hard=count/replicasets.apps=1');
    await eventually(async () =>
      expect((await scene.get('resourcequotas', 'sets')).status.used).toBeDefined(),
    );
    await scene.scale(10);
    await scene.releaseReports({ phase: 'Blocked', message: expect.stringContaining('exceeded quota') });

    const [pod] = scene.podNames();
    await scene.kubectl('annotate', 'pod', pod, 'lab.gitweir.io/ready=false');
    await eventually(async () => {
      const { metadata, status } = await scene.get('deployments');
      expect(status).toMatchObject({
        observedGeneration: metadata.generation,
        replicas: 2,
        readyReplicas: 1,
      });
    });

    await scene.kubectl('delete', 'quota', 'sets');
    await scene.kubectl('annotate', 'pod', pod, 'lab.gitweir.io/ready-');
    await scene.restsAt({ 'common v1': 2, 'spot v1': 8 });
  });

  test('denies an edit of a cell, and the agent undoes a kubectl scale that gets past it', async ({
    scene,
  }) => {
    await canaryAtFirstStep(scene);
    const canary = (await scene.replicaSets()).find(({ spec }) => spec.replicas === 1).metadata.name;
    const edit = await scene.kubectl('patch', 'replicaset', canary, '--patch', '{"spec":{"replicas":4}}');
    expect(edit.stderr).toContain('gitweir sizes this ReplicaSet');

    // These pods are the test's own doing.
    scene.monitor.allow('v2', 2);
    expect(await scene.kubectl('scale', 'replicaset', canary, '--replicas=2')).toMatchObject({ code: 0 });
    await eventually(async () => expect((await scene.get('replicasets', canary)).spec.replicas).toBe(1));
    await scene.runs({ v1: 3, v2: 1 });
  });
});

describe.concurrent('the hold guard', () => {
  test('denies a resume, a new strategy, a replace and a size annotation, and allows scaling', async ({
    scene,
  }) => {
    await canaryAtFirstStep(scene);
    const refusals = await Promise.all([
      scene.kubectl('rollout', 'resume', 'deployment/web'),
      scene.kubectl('patch', 'deployment/web', '--patch', '{"spec":{"strategy":{"type":"RollingUpdate"}}}'),
      scene.kubectl('label', 'deployment/web', 'gitweir.io/held-'),
      scene.kubectl('annotate', 'deployment/web', 'gitweir.io/size=4'),
      scene.lab.kubectl(['replace', '-f', '-'], toYaml(deploymentOf(scene.namespace, { version: 'v2' }))),
    ]);
    for (const { stderr } of refusals) expect(stderr).toContain('held-deployment.gitweir.io');

    scene.monitor.expectTerms({ replicas: 6 });
    expect(await scene.kubectl('scale', 'deployment/web', '--replicas=6')).toMatchObject({ code: 0 });
    await scene.runs({ v1: 5, v2: 1 });
  });

  test('lets a template be edited, which starts no pod and is undone', async ({ scene }) => {
    await canaryAtFirstStep(scene);
    expect(await scene.kubectl('set', 'image', 'deployment/web', 'web=example.test/web:v2')).toMatchObject({
      code: 0,
    });
    await eventually(async () => {
      expect((await scene.get('deployments')).spec.template.spec.containers[0].image).toBe(
        'example.test/web:v1',
      );
    });
    await aWhile();
    expect(scene.monitor.born).toHaveLength(5);
  });
});
