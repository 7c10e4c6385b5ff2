import { describe, expect } from 'vitest';
import { eventually } from '../cluster/support/eventually.js';
import { example } from '../cluster/support/example.js';
import { leavesNoTrace, routed, routingOf } from '../cluster/support/routed-web.js';
import { test } from '../cluster/support/scene.js';
import { rolling, toYaml, Web } from '../cluster/support/web.js';
import { lost, startLoad } from './support/load.js';
import { backendRef, httpRouteOf, serviceOf } from './support/routes.js';
import { send, sendMany } from './support/send.js';
import { answersWith, tally } from './support/site.js';
import { describeEachVia, describeVia } from './support/via.js';

describe.concurrent('with real requests', () => {
  test('header-canary: only testers reach the three extra pods, and one approval promotes', async ({
    scene,
    onTestFinished,
  }) => {
    scene.name = 'api';
    const files = await example('header-canary', 'gallery', scene);
    scene.monitor.expectTerms({ replicas: 6, maxSurge: '25%', maxUnavailable: '25%', extraPods: 3 });
    scene.monitor.allow('v1');
    await scene.sync(files);
    await scene.restsAt({ v1: 6 });
    await scene.agentReports({ warnings: [{ message: expect.stringContaining('rolling-style') }] });
    const anyone = ['/', '/debug/pprof/heap'].map((path) => ({
      host: 'api.example.test',
      path,
      via: 'ingress',
    }));
    await answersWith(anyone[0], 'v1');
    const load = startLoad(anyone, 20, { onTestFinished });

    scene.monitor.allow('v2', 3);
    await scene.sync({ 'api.yaml': files['api.yaml'].replace('api:v1', 'api:v2') });
    await scene.pausesAt(1, { v1: 6, v2: 3 });
    await answersWith({ ...anyone[0], headers: { 'User-Agent': 'test' } }, 'v2');
    for (const [request, port] of [
      [anyone[0], 8080],
      [anyone[1], 8081],
    ]) {
      for (const { body } of await sendMany({ ...request, headers: { 'User-Agent': 'test' } }, 6)) {
        expect(body).toMatchObject({
          port,
          image: 'example.test/api:v2',
          labels: { version: 'canary', 'canary-gray': 'gray' },
        });
      }
      expect(await tally({ ...request, headers: { 'User-Agent': 'testing' } }, 6)).toEqual({ v1: 6 });
    }
    const allowList = async (name) =>
      (await scene.get('ingresses', name)).metadata.annotations[
        'nginx.ingress.kubernetes.io/whitelist-source-range'
      ];
    expect(await allowList('api-canary')).toBe(await allowList('api'));
    expect(new Set(load.outcomes.map(({ body }) => body?.image))).toEqual(new Set(['example.test/api:v1']));

    scene.monitor.allow('v2');
    await scene.decide('approve', '--step', '1');
    await scene.restsAt({ v2: 6 });
    await leavesNoTrace(scene);
    for (const { metadata } of scene.monitor.pods()) {
      expect(metadata.labels).toEqual({
        app: 'api',
        version: 'stable',
        'pod-template-hash': expect.any(String),
      });
    }
    expect(lost(await load.stop())).toEqual([]);
  });

  describeEachVia((via) => {
    test.for(via === 'ingress' ? [1] : [2])(
      'a step that covers all %i replicas keeps a stable pod behind the stable Service',
      async (replicas, { scene, onTestFinished }) => {
        const web = new Web(scene);
        const steps = [
          { replicas: 2, traffic: '50%' },
          { replicas: 2, traffic: '100%' },
        ];
        await web.commit({ ...routed(scene, via), replicas, steps, strategy: rolling(0, 1), extraPods: 1 });
        const request = { host: `${scene.namespace}.test`, via };
        await scene.restsAt({ v1: replicas });
        await answersWith(request, 'v1');
        const load = startLoad([request], 20, { onTestFinished });

        scene.monitor.allow('v2', replicas);
        await web.commit({ version: 'v2' });
        await scene.pausesAt(1, { v1: 1, v2: replicas });
        await scene.decide('approve', '--step', '1');
        await scene.pausesAt(2, { v1: 1, v2: replicas });
        await eventually(async () => expect(await tally(request, 10)).toEqual({ v2: 10 }));
        await scene.decide('approve', '--all');
        await scene.restsAt({ v2: replicas });
        expect(lost(await load.stop())).toEqual([]);
      },
    );
  });

  describeVia('gateway', (via) => {
    test('two Rollouts share one route, whose other rules and weights survive', async ({ scene }) => {
      const { namespace } = scene;
      const host = `${namespace}.test`;
      const redirect = {
        matches: [{ path: { value: '/old' } }],
        filters: [{ type: 'RequestRedirect', requestRedirect: { hostname: 'new.test' } }],
      };
      const route = httpRouteOf(namespace, {
        host,
        rules: [
          redirect,
          { backendRefs: [backendRef('web', { weight: 3 }), backendRef('shop', { weight: 1 })] },
        ],
      });
      const modifier = { set: [{ name: 'X-Canary', value: 'web' }] };
      const [web, shop] = ['web', 'shop'].map((name) => new Web(scene, name));
      const settingsOf = (name, step) => ({
        ...routed(scene, via),
        replicas: 2,
        extraPods: 8,
        steps: [{ replicas: 1, traffic: '50%', ...step }],
        objects: [serviceOf(namespace, name, { app: name })],
        rollout: { canary: { trafficRoutings: [routingOf(via, name)] } },
      });
      for (const version of ['v2', 's1', 's2']) scene.monitor.allow(version);
      await scene.sync({
        ...web.files(settingsOf('web', { requestHeaderModifier: modifier })),
        ...shop.files({ ...settingsOf('shop'), version: 's1' }),
        'route.yaml': toYaml(route),
      });
      await scene.runs({ v1: 2, s1: 2 });
      const liveRules = async () =>
        (
          await scene.lab.request(
            'GET',
            `/apis/gateway.networking.k8s.io/v1/namespaces/${namespace}/httproutes/web`,
          )
        ).spec.rules;
      const declared = await liveRules();

      await scene.sync({ ...web.files({ version: 'v2' }), ...shop.files({ version: 's2' }) });
      await scene.agentReports({ counts: { waiting: 2 } });
      // Traefik's rotation is exact, but starts anew whenever another test changes a route.
      await eventually(async () =>
        expect(await tally({ host, via }, 40)).toEqual({ v1: 15, v2: 15, s1: 5, s2: 5 }),
      );
      const marked = (await sendMany({ host, via }, 16)).filter(
        ({ body }) => body.headers['x-canary'] === 'web',
      );
      expect(new Set(marked.map(({ body }) => body.image))).toEqual(new Set(['example.test/web:v2']));
      expect((await send({ host, via, path: '/old' })).status).toBe(302);

      await web.commit({ version: 'v1' });
      await scene.runs({ v1: 2, s1: 1, s2: 1 });
      await eventually(async () =>
        expect(Object.keys(await tally({ host, via }, 32)).sort()).toEqual(['s1', 's2', 'v1']),
      );
      await shop.commit({ version: 's1' });
      await leavesNoTrace(scene);
      await eventually(async () => expect(await liveRules()).toEqual(declared));
    });
  });
});
