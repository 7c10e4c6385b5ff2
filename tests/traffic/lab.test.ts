import { expect } from 'vitest';
import { eventually } from '../cluster/support/eventually.js';
import { lost, startLoad } from './support/load.js';
import { backendRef, POD_PORT, serviceOf } from './support/routes.js';
import { send } from './support/send.js';
import { answerOf, answersWith, tally, test } from './support/site.js';
import { describeEachVia, describeVia } from './support/via.js';

const podsOf = async (site) =>
  (await site.lab.request('GET', `/api/v1/namespaces/${site.namespace}/pods`)).items;

/** Traefik deals by weight in turn, but starts afresh at any change in the cluster. */
async function expectCanaryPercent(request, percent) {
  await answersWith(request, 'v2');
  const { v1, v2 } = await tally(request, 200);
  expect(v1 + v2).toBe(200);
  expect(Math.abs(v2 / 2 - percent)).toBeLessThanOrEqual(5);
}

describeEachVia((via) => {
  test('a request reaches a pod, which says who it is and what it got', async ({ site }) => {
    const request = await site.serve(via);
    expect(await send({ ...request, path: '/cart?item=1', headers: { 'X-User': 'ada' } })).toEqual({
      status: 200,
      body: {
        pod: expect.stringMatching(/^web-/),
        namespace: site.namespace,
        image: 'example.test/web:v1',
        labels: { app: 'web', 'pod-template-hash': expect.any(String) },
        port: POD_PORT,
        path: '/cart?item=1',
        headers: expect.objectContaining({ host: site.host, 'x-user': 'ada' }),
      },
    });
    expect(await send({ ...request, via: via === 'ingress' ? 'gateway' : 'ingress' })).toMatchObject({
      status: 404,
    });
  });

  test('a rolling update loses no request', async ({ site }) => {
    const load = startLoad([await site.serve(via)], 100);
    await eventually(() => expect(load.outcomes.length).toBeGreaterThan(0));
    await site.run('web', 'v2');
    await eventually(async () => expect(await podsOf(site)).toHaveLength(2));

    const outcomes = await load.stop();
    expect(lost(outcomes)).toEqual([]);
    expect([outcomes[0], outcomes.at(-1)].map(answerOf)).toEqual(['v1', 'v2']);
  });

  test('a Service that selects nothing loses requests', async ({ site }) => {
    const load = startLoad([await site.serve(via)], 100);
    await site.apply(serviceOf(site.namespace, 'web', { app: 'nothing' }));
    await eventually(() => expect(lost(load.outcomes)).not.toEqual([]));
    expect(lost(await load.stop())[0].status).toBeGreaterThanOrEqual(500);
  });

  test('no retry hides a ready pod that refuses connections', async ({ site }) => {
    const request = await site.serve(via);
    const spec = { containers: [{ name: 'web', image: 'example.test/web:no-port' }] };
    await site.apply({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'deaf', labels: { app: 'web' } },
      spec,
    });
    await answersWith(request, '502');
  });
});

describeVia('ingress', (via) => {
  async function serveWithCanary(site, nginx) {
    const request = await site.serve(via);
    await site.run('canary', 'v2');
    await site.route(via, { name: 'canary', nginx: { canary: 'true', ...nginx } });
    return request;
  }

  test('a canary Ingress gets its weight', async ({ site }) => {
    await expectCanaryPercent(await serveWithCanary(site, { 'canary-weight': '20' }), 20);
  });

  test('a canary Ingress gets the requests with its header, and no others', async ({ site }) => {
    const request = await serveWithCanary(site, {
      'canary-by-header': 'X-User',
      'canary-by-header-value': 'ada',
    });
    const matching = { ...request, headers: { 'X-User': 'ada' } };
    await answersWith(matching, 'v2');
    expect(await tally(matching, 20)).toEqual({ v2: 20 });
    expect(await tally({ ...request, headers: { 'X-User': 'bob' } }, 20)).toEqual({ v1: 20 });
    expect(await tally(request, 20)).toEqual({ v1: 20 });
  });

  test('an allow-list refuses a client outside it', async ({ site }) => {
    const request = await site.serve(via);
    await site.route(via, { nginx: { 'whitelist-source-range': '192.0.2.0/24' } });
    await answersWith(request, '403');
    await site.route(via, { nginx: { 'whitelist-source-range': '127.0.0.0/8' } });
    await answersWith(request, 'v1');
  });

  test('a deleted pod turns unready, and answers until its time is over', async ({ site }) => {
    await site.run('web', 'v1', { replicas: 1 });
    const [{ metadata, status }] = await podsOf(site);
    const url = `http://${status.podIP}:${POD_PORT}`;
    const stayFor = (ms) =>
      site.kubectl(['annotate', '--overwrite', 'pod', metadata.name, `lab.gitweir.io/shutdown-ms=${ms}`]);
    await stayFor(600_000);
    await site.kubectl(['delete', 'pod', metadata.name, '--grace-period=600', '--wait=false']);
    await site.kubectl(['wait', '--for=condition=Ready=false', '--timeout=60s', `pod/${metadata.name}`]);
    expect(await (await fetch(url)).json()).toMatchObject({ pod: metadata.name });

    await stayFor(0);
    await eventually(async () => expect(await podsOf(site)).toHaveLength(1));
    await expect(fetch(url)).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
  });

  test('a pod with a broken image runs and does not listen', async ({ site }) => {
    await site.kubectl(['run', 'web', '--image=example.test/web:broken', `--port=${POD_PORT}`]);
    await site.kubectl(['wait', '--for=jsonpath={.status.phase}=Running', '--timeout=60s', 'pod/web']);
    const [{ status }] = await podsOf(site);
    await expect(fetch(`http://${status.podIP}:${POD_PORT}`)).rejects.toMatchObject({
      cause: { code: 'ECONNREFUSED' },
    });
  });

  test('a load takes its requests in turn, and says when its limit ended it', async ({ site }) => {
    const request = await site.serve(via);
    const load = startLoad([request, { ...request, host: 'unknown.test' }], 100, { count: 4 });
    await eventually(() => expect(load.outcomes).toHaveLength(4));
    await expect(load.stop()).rejects.toThrow('reached its limit after 4 requests');
    expect(load.outcomes.map(answerOf)).toEqual(['v1', '404', 'v1', '404']);
    expect(load.outcomes[1].request.host).toBe('unknown.test');
  });
});

describeVia('gateway', (via) => {
  test('the backends of an HTTPRoute get their weights', async ({ site }) => {
    const request = await site.serve(via);
    await site.run('canary', 'v2');
    const backendRefs = [backendRef('web', { weight: 70 }), backendRef('canary', { weight: 30 })];
    await site.route(via, { rules: [{ backendRefs }] });
    await expectCanaryPercent(request, 30);
  });
});
