import { expect } from 'vitest';
import { PROMETHEUS_URL, startPrometheus } from '../../lab/traffic/prometheus.js';
import { example } from '../cluster/support/example.js';
import { test } from '../cluster/support/scene.js';
import { toYaml } from '../cluster/support/web.js';
import { startLoad } from './support/load.js';
import { ingressOf } from './support/routes.js';

test('metric-canary: no data holds a canary, errors abort it, and a healthy one is promoted', async ({
  scene,
  onTestFinished,
}) => {
  const files = await example('metric-canary', 'shop', scene);
  const host = `${scene.namespace}.test`;
  const release = (version) =>
    scene.repository.commit({ 'web.yaml': files['web.yaml'].replace('web:v1', `web:${version}`) }, 'Release');
  const holdsFor = (detail) =>
    scene.releaseReports({
      phase: 'Blocked',
      checks: [{ outcome: 'NoData', detail: expect.stringContaining(detail) }],
    });
  scene.monitor.expectTerms({ replicas: 4, maxSurge: '25%', maxUnavailable: '25%' });
  scene.monitor.allow('v1');
  await scene.repository.commit(
    { ...files, 'ingress.yaml': toYaml(ingressOf(scene.namespace, { host })) },
    'Start',
  );
  scene.startAgent(['--prometheus-url', PROMETHEUS_URL]);
  await scene.restsAt({ v1: 4 });

  scene.monitor.allow('failing', 1);
  await release('failing');
  await holdsFor('ECONNREFUSED');
  const prometheus = await startPrometheus(scene.info, [scene.namespace], () => undefined);
  onTestFinished(() => prometheus.kill());
  await holdsFor('NaN');

  const load = startLoad([{ host, via: 'ingress' }], 30, { onTestFinished });
  await scene.releaseReports({
    phase: 'Aborted',
    message: expect.stringContaining('check error-rate failed at step 1: 1 is above 0.05'),
  });
  await scene.runs({ v1: 4 });

  scene.monitor.allow('v2');
  await release('v2');
  await scene.restsAt({ v2: 4 });
  await load.stop();
});
