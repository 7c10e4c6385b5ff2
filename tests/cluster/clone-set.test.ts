import { expect } from 'vitest';
import { aWhile, eventually } from './support/eventually.js';
import { test } from './support/scene.js';
import { deploymentOf, toYaml } from './support/web.js';

test("a CloneSet's partition and pause stage its update, and without them it is a plain Deployment", async ({
  scene,
}) => {
  const { namespace, monitor } = scene;
  function commit(version, updateStrategy, replicas = 4) {
    monitor.expectTerms({ replicas, maxSurge: 0, maxUnavailable: '20%', roundUpWithoutSurge: true });
    const { metadata, spec } = deploymentOf(namespace, { version, replicas });
    const cloneSet = {
      apiVersion: 'apps.kruise.io/v1alpha1',
      kind: 'CloneSet',
      metadata,
      spec: { ...spec, updateStrategy },
    };
    const space = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
    return scene.sync({
      'web.yaml': [space, cloneSet].map((object) => toYaml(JSON.parse(JSON.stringify(object)))).join('---\n'),
    });
  }
  monitor.allow('v1');
  await commit('v1');
  await scene.runs({ v1: 4 });

  monitor.allow('v2', 1);
  await commit('v2', { partition: '70%' });
  await scene.releaseReports({
    phase: 'AwaitingApproval',
    message: expect.stringContaining('keeps 3 of 4 pods'),
  });
  await scene.runs({ v1: 3, v2: 1 });

  await commit('v2', { partition: 1, paused: true }, 5);
  await scene.releaseReports({ phase: 'Blocked', message: expect.stringContaining('paused') });
  await aWhile();
  await scene.runs({ v1: 4, v2: 1 });

  monitor.allow('v2');
  await commit('v2', {}, 5);
  await scene.runs({ v2: 5 });
  await eventually(async () => expect(await scene.names('releases')).toEqual([]));
  expect((await scene.get('deployments')).spec).toMatchObject({
    strategy: { rollingUpdate: { maxSurge: 0 } },
  });
});
