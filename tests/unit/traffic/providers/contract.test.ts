import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { copiedMetadata } from '../../../../agent/traffic/providers/copied-metadata.js';
import { routesOf } from '../../../../agent/traffic/providers/index.js';
import {
  backend,
  byHeaders,
  destination,
  destinationRule,
  diverted,
  header,
  httpRoute,
  ingress,
  path,
  virtualService,
} from './routes.js';

const headers = { request: { set: { a: 'b' } } };
const filters = [
  { type: 'RequestHeaderModifier', requestHeaderModifier: { set: [{ name: 'a', value: 'b' }] } },
];
const samples = [
  ...['nginx', 'higress', 'mse', 'aliyun-alb', 'aws-alb'].map((classType) => [
    classType,
    ingress([path(), path('/b')], { a: 'b' }),
    { classType },
  ]),
  [
    'HTTPRoute',
    httpRoute(
      { matches: [{ headers: [header('a')] }], filters, backendRefs: [backend('web', { weight: 2 })] },
      { backendRefs: [backend()] },
    ),
    {},
  ],
  [
    'VirtualService',
    virtualService({
      http: [{ match: [{ uri: { prefix: '/a' } }], headers, route: [destination()] }],
      tcp: [{ route: [destination()] }],
    }),
    {},
  ],
  ['DestinationRule', destinationRule({ subsets: [{ name: 'base' }] }), {}],
];

const placesIn = (value, at = []) =>
  typeof value === 'object'
    ? [at, ...Object.entries(value).flatMap(([key, member]) => placesIn(member, [...at, key]))]
    : [at];

// A DestinationRule sends no request anywhere, and is prepared before there is a route.
describe.each(samples.filter(([name]) => name !== 'DestinationRule'))('%s', (_, declared, routing) => {
  it.each([undefined, { weight: 0 }, { weight: 0, headerModifier: { remove: ['a'] } }])(
    'is left as declared by the route %j',
    (route) => {
      const { object, generated } = diverted(declared, route, routing);
      expect(object).toBe(declared);
      expect(generated).toEqual([]);
    },
  );
});

describe.each(samples)('%s', (_, declared, routing) => {
  it('is left as declared if it leads to another Service', () => {
    expect(diverted(declared, { weight: 20 }, { ...routing, service: 'other' })).toEqual({
      object: declared,
      generated: [],
    });
  });

  it('gives the same objects each time', () => {
    const route = { weight: 20, ...byHeaders(header()) };
    const first = diverted(declared, route, routing);
    expect(first).not.toEqual({ object: declared, generated: [] });
    expect(diverted(declared, route, routing)).toEqual(first);
  });

  it('does not throw, whatever a field of the spec holds', () => {
    const route = { weight: 20, ...byHeaders(header()) };
    const routes = fc.constantFrom(route, { ...route, headerModifier: { remove: ['c'] } });
    const places = fc.constantFrom(...placesIn(declared.spec, ['spec']));
    fc.assert(
      fc.property(places, fc.jsonValue({ maxDepth: 2 }), routes, (place, junk, route) => {
        const damaged = structuredClone(declared);
        place.slice(0, -1).reduce((parent, key) => parent[key], damaged)[place.at(-1)] = junk;
        expect(diverted(damaged, route, routing).object.kind).toBe(declared.kind);
      }),
      { numRuns: 500 },
    );
  });
});

it('diverts nothing, not even the weight, for a route that it cannot express', () => {
  const declared = ingress();
  expect(diverted(declared, { weight: 20, matches: [{ headers: [header('a'), header('b')] }] })).toEqual({
    object: declared,
    generated: [],
    fault: expect.stringContaining('exactly one header'),
  });
});

it('lists every route of a routing, subsets first', () => {
  const routing = {
    service: 'web',
    ingress: { name: 'a' },
    httpRoute: 'b',
    virtualServices: ['c'],
    destinationRules: ['d'],
  };
  expect(routesOf(routing)).toEqual([
    { group: 'networking.istio.io', kind: 'DestinationRule', name: 'd' },
    { group: 'networking.istio.io', kind: 'VirtualService', name: 'c' },
    { group: 'networking.k8s.io', kind: 'Ingress', name: 'a' },
    { group: 'gateway.networking.k8s.io', kind: 'HTTPRoute', name: 'b' },
  ]);
});

it('copies no metadata by which another tool would claim or act on the copy', () => {
  const keyed = (...keys: string[]) => Object.fromEntries(keys.map((key) => [key, 'x']));
  const metadata = {
    name: 'web',
    namespace: 'shop',
    finalizers: ['example.test/keep'],
    labels: keyed(
      'team',
      'app.kubernetes.io/instance',
      'app.kubernetes.io/managed-by',
      'helm.sh/chart',
      'kustomize.toolkit.fluxcd.io/name',
    ),
    annotations: keyed(
      'not-helm.sh/note',
      'argocd.argoproj.io/tracking-id',
      'meta.helm.sh/release-name',
      'kubectl.kubernetes.io/last-applied-configuration',
      'field.cattle.io/publicEndpoints',
      'external-dns.alpha.kubernetes.io/hostname',
      'cert-manager.io/cluster-issuer',
      'kubernetes.io/tls-acme',
      'gitweir.io/agent',
    ),
  };
  expect(copiedMetadata({ metadata }, 'web-canary')).toEqual({
    name: 'web-canary',
    namespace: 'shop',
    labels: keyed('team'),
    annotations: keyed('not-helm.sh/note'),
  });
});
