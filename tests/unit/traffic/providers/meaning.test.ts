import fc from 'fast-check';
import { expect, it } from 'vitest';
import { backend, destination, diverted, header, httpRoute, prefix, virtualService } from './routes.js';

// Each API's routing is written out here from its specification, to ask where any request would go.

const subsets = (names: string[]) =>
  names.reduce((all, name) => all.flatMap((some) => [some, [...some, name]]), [[]]);
const requests = ['/', '/a', '/ab', '/a/b', '/a/b/c'].flatMap((path) =>
  subsets(['h', 'i', 'q', 'GET']).map((has) => ({ path, has })),
);

function meets({ path = prefix('/'), headers = [], queryParams = [], method }, request) {
  const isUnder = path.type === 'PathPrefix' && request.path.startsWith(path.value.replace(/\/?$/, '/'));
  const needs = [...headers, ...queryParams].map(({ name }) => name).concat(method ?? []);
  return (request.path === path.value || isUnder) && needs.every((name) => request.has.includes(name));
}

function gatewayBackends({ spec }, request) {
  const rank = ({ path = prefix('/'), method, headers = [], queryParams = [] }) =>
    [path.type === 'Exact', path.value.length, Boolean(method), headers.length, queryParams.length].reduce(
      (sum, figure) => sum * 10 + Number(figure),
      0,
    );
  const [winner] = spec.rules
    .flatMap((rule) =>
      rule.matches.filter((match) => meets(match, request)).map((match) => ({ rule, rank: rank(match) })),
    )
    .sort((left, right) => right.rank - left.rank);
  return winner?.rule.backendRefs.map(({ name, weight }) => [name, weight]) ?? [];
}

function istioBackends({ spec }, { path, has }) {
  const holds = ({ uri = { prefix: '/' }, headers, queryParams }) =>
    (uri.exact ? path === uri.exact : path.startsWith(uri.prefix)) &&
    Object.keys({ ...headers, ...queryParams }).every((name) => has.includes(name));
  return (
    spec.http
      .find(({ match }) => match.some(holds))
      ?.route.map(({ destination, weight }) => [destination.host, weight]) ?? []
  );
}

function shares(backends) {
  const total = backends.reduce((sum, [, weight]) => sum + weight, 0);
  return Object.fromEntries(
    backends
      .filter(([, weight]) => weight > 0)
      .map(([name, weight]) => [name, Math.round((weight / total) * 1e6 + 0.001)]),
  );
}

const tests = (...names: string[]) => fc.subarray(names.map((name) => header(name)));
const paths = fc.record({
  type: fc.constantFrom('PathPrefix', 'PathPrefix', 'Exact'),
  value: fc.constantFrom('/', '/a', '/a/b'),
});
const conditions = { path: paths, headers: tests('h', 'i'), queryParams: tests('q') };
const some = (item, maxLength: number) => fc.array(item, { minLength: 1, maxLength });
const routes = fc.record({
  weight: fc.constantFrom(0, 1, 33, 100),
  matches: fc.array(fc.record(conditions, { requiredKeys: [] }), { maxLength: 2 }),
});
const rules = some(
  fc.record({
    matches: some(fc.record({ ...conditions, method: fc.constant('GET') }, { requiredKeys: [] }), 2),
    backends: some(fc.tuple(fc.constantFrom('web', 'cart', 'other'), fc.integer({ min: 1, max: 3 })), 2).map(
      (all) => [...new Map(all)],
    ),
  }),
  4,
);

const asHttpRoute = (rules) =>
  httpRoute(
    ...rules.map(({ matches, backends }) => ({
      matches,
      backendRefs: backends.map(([name, weight]) => backend(name, { weight })),
    })),
  );

function asVirtualService(rules) {
  const exact = (tests = []) => Object.fromEntries(tests.map(({ name, value }) => [name, { exact: value }]));
  const matchOf = ({ path, headers, queryParams }) => ({
    ...(path && { uri: { [path.type === 'Exact' ? 'exact' : 'prefix']: path.value } }),
    headers: exact(headers),
    queryParams: exact(queryParams),
  });
  const http = rules.map(({ matches, backends }) => ({
    match: matches.map(matchOf),
    route: backends.map(([host, weight]) => destination(host, { weight })),
  }));
  return virtualService({ http });
}

it.each([
  ['an HTTPRoute', asHttpRoute, gatewayBackends],
  ['a VirtualService', asVirtualService, istioBackends],
])('%s behind two Rollouts diverts just the requests that each asks for', (_, declare, backendsOf) => {
  fc.assert(
    fc.property(rules, routes, routes, (rules, web, cart) => {
      const declared = declare(rules);
      const first = diverted(declared, web);
      const second = diverted(first.object, cart, { service: 'cart' });
      fc.pre(first.fault === undefined && second.fault === undefined);
      const expected = requests.map((request) =>
        shares(
          backendsOf(declared, request).flatMap(([name, weight]) => {
            const { matches = [], weight: rest = 0 } = { web, cart }[name] ?? {};
            const percent = matches.some((match) => meets(match, request)) ? 100 : rest;
            return [
              [name, weight * (100 - percent)],
              [`${name}-canary`, weight * percent],
            ];
          }),
        ),
      );
      expect(requests.map((request) => shares(backendsOf(second.object, request)))).toEqual(expected);
    }),
    { numRuns: 1000, maxSkipsPerRun: 1 },
  );
});
