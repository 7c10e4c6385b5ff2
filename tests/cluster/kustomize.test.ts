import { expect, onTestFinished } from 'vitest';
import { runGitweir } from '../../lab/gitweir.js';
import { countBy } from '../support/expected.js';
import { eventually } from './support/eventually.js';
import { example } from './support/example.js';
import { test } from './support/scene.js';

const BASE = 'base/kustomization.yaml';
const STAGING = 'overlays/staging/kustomization.yaml';

test('kustomize-overlays: a generated ConfigMap goes through the canary, and an approval promotes it', async ({
  scene,
}) => {
  const files = await example('kustomize-overlays', 'production', scene);
  const staging = `${scene.namespace}-staging`;
  files[STAGING] = files[STAGING].replace('namespace: staging', `namespace: ${staging}`);
  onTestFinished(() => scene.lab.request('DELETE', `/api/v1/namespaces/${staging}`).catch(() => undefined));
  const env = { GITWEIR_KUSTOMIZE: scene.info.programs.kubectl };

  async function greetingsIn(namespace: string) {
    const list = async (resource) =>
      (await scene.lab.request('GET', `/api/v1/namespaces/${namespace}/${resource}`)).items;
    const pods = (await list('pods')).filter(({ metadata }) => !metadata.deletionTimestamp);
    const configMaps = new Map<string, { GREETING: string }>(
      (await list('configmaps')).map(({ metadata, data }) => [metadata.name, data]),
    );
    return countBy(
      pods,
      ({ spec }) => configMaps.get(spec.containers[0].envFrom[0].configMapRef.name)?.GREETING,
    );
  }

  scene.monitor.expectTerms({ replicas: 3, maxSurge: '25%', maxUnavailable: '25%' });
  scene.monitor.allow('v1');
  await scene.repository.commit(files, 'Add the overlays');
  scene.startAgent([], env);
  await scene.restsAt({ v1: 3 });
  await eventually(async () => expect(await greetingsIn(staging)).toEqual({ hello: 1 }));

  await scene.sync({ [BASE]: files[BASE].replace('GREETING=hello', 'GREETING=hi') });
  await scene.pausesAt(1, { v1: 3 });
  await eventually(async () => expect(await greetingsIn(staging)).toEqual({ hi: 1 }));
  expect(await greetingsIn(scene.namespace)).toEqual({ hello: 2, hi: 1 });

  const options = { kubeconfig: scene.info.kubeconfig, cwd: scene.repository.workDir, env };
  const approval = await runGitweir(['approve', `${scene.namespace}/web`, '--step', '1'], options);
  expect(approval).toMatchObject({ code: 0, stderr: '' });
  // A broken staging holds up nothing in production, and keeps its own pod.
  const status = await scene.syncWithErrors({
    [STAGING]: files[STAGING].replace('../../base', '../../bsae'),
  });
  expect(status.frozenFolders).toEqual(['overlays/staging']);
  await scene.restsAt({ v1: 3 });
  expect(await greetingsIn(scene.namespace)).toEqual({ hi: 3 });
  expect(await greetingsIn(staging)).toEqual({ hi: 1 });
  expect(JSON.stringify([await scene.get('deployments'), await scene.get('configmaps', '')])).not.toContain(
    'config.kubernetes.io',
  );
});
