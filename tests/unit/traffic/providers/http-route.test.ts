import { HTTPRoute } from '@kubernetes-models/gateway-api/gateway.networking.k8s.io/v1/HTTPRoute';
import { describe, expect, it } from 'vitest';
import { backend, byHeaders, cookie, diverted, header, httpRoute, pattern, prefix } from './routes.js';

/** The diverted rules, once they have passed Gateway API's schema. */
function rulesOf(route: object, ...rules: object[]) {
  const { object, fault } = diverted(httpRoute(...rules), route);
  expect(fault).toBeUndefined();
  new HTTPRoute(object).validate();
  return object.spec.rules;
}

const weighted = (weights: object) =>
  Object.entries(weights).map(([name, weight]) => backend(name, { weight }));
const to = (name: string, ...matches: object[]) => ({
  ...(matches.length > 0 && { matches }),
  backendRefs: [backend(name)],
});
const modifying = (requestHeaderModifier: object) => [
  { type: 'RequestHeaderModifier', requestHeaderModifier },
];
const root = prefix('/');

describe('a weight', () => {
  it.each([
    [{ web: undefined }, 20, { web: 80, 'web-canary': 20 }],
    [{ web: 90, old: 10 }, 20, { web: 72, 'web-canary': 18, old: 10 }],
    [{ web: 3, old: 1 }, 1, { web: 297, 'web-canary': 3, old: 100 }],
    [{ web: 1, old: 0 }, 100, { web: 0, 'web-canary': 1, old: 0 }],
    [{ web: 500_001, old: 500_001 }, 50, { web: 1, 'web-canary': 1, old: 2 }],
  ])('splits %j by %i%% exactly', (declared, weight, expected) => {
    expect(rulesOf({ weight }, { backendRefs: weighted(declared) })).toEqual([
      { backendRefs: weighted(expected) },
    ]);
  });

  it('leaves redirects, namesakes and unknown fields alone', () => {
    const others = [
      { filters: [{ type: 'RequestRedirect', requestRedirect: { scheme: 'https' } }] },
      {
        backendRefs: [
          backend('web', { namespace: 'other' }),
          backend('web', { group: 'example.test', kind: 'Bucket' }),
        ],
      },
    ];
    const extras = { timeouts: { request: '5s' }, future: true };
    expect(rulesOf({ weight: 50 }, ...others, { ...to('web'), ...extras })).toEqual([
      ...others,
      { backendRefs: weighted({ web: 50, 'web-canary': 50 }), ...extras },
    ]);
  });
});

describe('a match', () => {
  it('narrows each declared match, in a rule of its own name', () => {
    const declared = {
      name: 'main',
      ...to('web', { path: prefix('/a'), method: 'GET' }, { path: prefix('/b') }),
    };
    const headers = [header()];
    expect(rulesOf(byHeaders(header()), declared)).toEqual([
      {
        name: expect.stringMatching(/^main-\w+-canary$/),
        backendRefs: [backend('web-canary')],
        matches: [
          { path: prefix('/b'), headers },
          { path: prefix('/a'), method: 'GET', headers },
        ],
      },
      declared,
    ]);
  });

  it("gives another backend's rule a twin where the canary would outrank it", () => {
    const admin = to('admin', { queryParams: [header('admin')] });
    expect(rulesOf(byHeaders(header()), to('web'), admin)).toEqual([
      to('web-canary', { path: root, headers: [header()] }),
      to('web'),
      to('admin', { path: root, headers: [header()], queryParams: [header('admin')] }),
      admin,
    ]);
  });

  it('does so too where only Traefik would rank it higher', () => {
    const route = { matches: [{ headers: [header('a'), header('b')] }] };
    const twinsBeside = (other: string) =>
      rulesOf(route, to('web', { path: prefix('/a') }), to('admin', { path: prefix(other) })).length - 2;
    expect(['/a/b', '/a/longer'].map(twinsBeside)).toEqual([2, 1]);
  });

  it('finds a cookie among others', () => {
    const [{ name, value }] = rulesOf(byHeaders(cookie('beta')), to('web'))[0].matches[0].headers;
    const cookies = ['beta=always', 'a=1; beta=always; b=2', 'nobeta=always', 'beta=always2'];
    expect([name, ...cookies.map((text) => new RegExp(value).test(text))]).toEqual([
      'cookie',
      true,
      true,
      false,
      false,
    ]);
  });

  it('gets a rule to itself where the prefix is rewritten', () => {
    const filters = [
      { type: 'URLRewrite', urlRewrite: { path: { type: 'ReplacePrefixMatch', replacePrefixMatch: '/' } } },
    ];
    const declared = { ...to('web', { path: prefix('/a') }), filters };
    expect(
      rulesOf(byHeaders(header('a'), header('b')), declared).map(({ matches }) => matches.length),
    ).toEqual([1, 1, 1]);
    expect(diverted(httpRoute(declared), { matches: [{ path: prefix('/a/b') }] }).fault).toContain(
      'ReplacePrefixMatch',
    );
  });
});

it("changes the headers of the canary's requests only", () => {
  const [zone, track] = [
    { name: 'zone', value: 'eu' },
    { name: 'track', value: 'new' },
  ];
  const filters = modifying({ set: [zone, { name: 'Track', value: 'old' }] });
  const route = { weight: 10, ...byHeaders(header()), headerModifier: { set: [track] } };
  expect(rulesOf(route, { ...to('web'), filters })).toEqual([
    { ...to('web-canary', { path: root, headers: [header()] }), filters: modifying({ set: [zone, track] }) },
    {
      filters,
      backendRefs: [
        backend('web', { weight: 90 }),
        backend('web-canary', { weight: 10, filters: modifying({ set: [track] }) }),
      ],
    },
  ]);
});

it.each([
  [
    '18 rules',
    byHeaders(header()),
    Array.from({ length: 9 }, (_, index) => to('web', { path: prefix(`/p${index}`) })),
  ],
  ['those of its rules[0]', byHeaders(pattern('a', 'x.*')), [to('web', { headers: [header('a')] })]],
  [
    'those of its rules[1]',
    { matches: [{ path: { type: 'RegularExpression', value: '/.*' } }] },
    [to('web'), to('admin', { path: prefix('/admin') })],
  ],
  [
    'can match',
    { matches: [{ path: prefix('/admin/a') }] },
    [to('web'), to('admin', { path: prefix('/admin') })],
  ],
  ['weights above', { weight: 1 }, [{ backendRefs: weighted({ web: 999_999, old: 1 }) }]],
])('refuses with "%s"', (reason, route, rules) => {
  expect(diverted(httpRoute(...rules), route).fault).toContain(reason);
});
