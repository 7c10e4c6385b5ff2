import { DestinationRule } from '@kubernetes-models/istio/networking.istio.io/v1beta1/DestinationRule';
import { VirtualService } from '@kubernetes-models/istio/networking.istio.io/v1beta1/VirtualService';
import { describe, expect, it } from 'vitest';
import {
  byHeaders,
  destination,
  destinationRule,
  diverted,
  header,
  pattern,
  prefix,
  virtualService,
} from './routes.js';

/** The diverted spec, once it has passed Istio's schema. */
function specOf(spec: object, route: object, routing = {}) {
  const { object, fault } = diverted(virtualService(spec), route, routing);
  expect(fault).toBeUndefined();
  new VirtualService(object).validate();
  return object.spec;
}

const plain = { route: [destination()] };
const bySubset = { withoutCanaryService: true };

describe('a VirtualService', () => {
  it('is split in http, tcp and tls rules, with their matches, ports and other fields', () => {
    const port = { port: { number: 8080 } };
    const rules = (route: object[]) => ({
      http: [
        { redirect: { uri: '/new' }, match: [{ uri: { exact: '/old' } }] },
        { match: [{ uri: { prefix: '/a' } }], retries: { attempts: 3 }, route },
      ],
      tcp: [{ match: [{ port: 5432 }], route }],
      tls: [{ match: [{ sniHosts: ['shop.test'] }], route }],
    });
    expect(specOf(rules([destination('web', {}, port)]), { weight: 20 })).toEqual(
      virtualService(
        rules([destination('web', { weight: 80 }, port), destination('web-canary', { weight: 20 }, port)]),
      ).spec,
    );
  });

  it('knows the Service by its full name, and not a namesake in another namespace', () => {
    const full = (name: string, namespace: string, weight: number) =>
      destination(`${name}.${namespace}.svc.cluster.local`, { weight });
    expect(
      specOf({ http: [{ route: [full('web', 'shop', 60), full('web', 'other', 40)] }] }, { weight: 50 }).http,
    ).toEqual([
      { route: [full('web', 'shop', 30), full('web-canary', 'shop', 30), full('web', 'other', 40)] },
    ]);
  });

  it('gets a narrower twin just before each stable http rule', () => {
    const admin = { match: [{ uri: { prefix: '/admin' } }], route: [destination('admin')] };
    const main = { name: 'main', match: [{ gateways: ['edge'] }], timeout: '5s', ...plain };
    const match = {
      headers: [header('X-Canary')],
      queryParams: [pattern('user', 'qa.*')],
      path: prefix('/a'),
    };
    const shared = {
      gateways: ['edge'],
      headers: { 'x-canary': { exact: 'yes' } },
      queryParams: { user: { regex: 'qa.*' } },
    };
    const twin = {
      ...main,
      name: 'main-canary',
      match: [
        { ...shared, uri: { exact: '/a' } },
        { ...shared, uri: { prefix: '/a/' } },
      ],
      route: [destination('web-canary')],
    };
    expect(specOf({ http: [admin, main], tcp: [plain] }, { matches: [match] })).toEqual(
      virtualService({ http: [admin, twin, main], tcp: [plain] }).spec,
    );
  });

  it('changes headers on the canary destination only', () => {
    const headers = { request: { set: { zone: 'eu' } }, response: { remove: ['server'] } };
    const headerModifier = { set: [{ name: 'track', value: 'new' }], remove: ['debug'] };
    expect(
      specOf({ http: [{ route: [destination('web', { headers })] }] }, { weight: 5, headerModifier }).http[0]
        .route,
    ).toEqual([
      destination('web', { weight: 95, headers }),
      destination('web-canary', {
        weight: 5,
        headers: { ...headers, request: { set: { zone: 'eu', track: 'new' }, remove: ['debug'] } },
      }),
    ]);
  });

  it.each([
    [{}, { host: 'web-canary' }],
    [bySubset, { host: 'web', subset: 'canary' }],
  ])('with %j sends the requests of a subset to %j', (routing, canary) => {
    const http = [{ route: [destination('web', {}, { subset: 'base' })] }];
    expect(specOf({ http }, { weight: 5 }, routing).http[0].route[1].destination).toEqual(canary);
  });

  it.each([
    ['only be split by weight', { tcp: [plain] }, byHeaders(header())],
    ['ignores a header named method', { http: [plain] }, byHeaders(header('method'))],
    [
      'cannot be combined',
      { http: [{ match: [{ uri: { regex: '/a.*' } }], ...plain }] },
      { matches: [{ path: prefix('/ab') }] },
    ],
    [
      'can match',
      { http: [{ match: [{ uri: { prefix: '/a' } }], ...plain }] },
      { matches: [{ path: prefix('/b') }] },
    ],
    [
      'for all destinations',
      { http: [{ headers: { request: { set: { a: 'b' } } }, ...plain }] },
      { weight: 5, headerModifier: { remove: ['A'] } },
    ],
  ])('refuses with "%s"', (reason, spec, route) => {
    expect(diverted(virtualService(spec), route).fault).toContain(reason);
  });
});

describe('a DestinationRule', () => {
  const base = { name: 'base', labels: { version: 'base' } };
  const trafficPolicy = { tls: { mode: 'ISTIO_MUTUAL' } };
  const declared = destinationRule({ trafficPolicy, subsets: [base] });

  it.each([undefined, { weight: 5 }])('has a subset for the new pods at the route %j', (route) => {
    const { object, generated } = diverted(declared, route, bySubset);
    new DestinationRule(object).validate();
    expect(object).toEqual(
      destinationRule({
        trafficPolicy,
        subsets: [base, { name: 'canary', labels: { 'pod-template-hash': 'abc123' } }],
      }),
    );
    expect(generated).toEqual([]);
  });

  it('is copied before any route for a canary Service, which so gets the same traffic policy', () => {
    const { object, generated } = diverted(declared, undefined);
    new DestinationRule(generated[0]).validate();
    expect(object).toBe(declared);
    expect(generated).toEqual([
      {
        ...destinationRule({ host: 'web-canary', trafficPolicy }),
        metadata: { name: 'front-canary', namespace: 'shop' },
      },
    ]);
  });
});
