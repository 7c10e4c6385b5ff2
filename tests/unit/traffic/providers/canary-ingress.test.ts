import { describe, expect, it } from 'vitest';
import { byHeaders, cookie, diverted, header, ingress, path, pattern, prefix } from './routes.js';

const under = (domain: string) => (annotations: object) =>
  Object.fromEntries(Object.entries(annotations).map(([key, value]) => [`${domain}/${key}`, value]));
const nginx = under('nginx.ingress.kubernetes.io');
const mse = under('mse.ingress.kubernetes.io');
const alb = under('alb.ingress.kubernetes.io');

const annotationsOf = (classType: string, route: object, declared = ingress()) =>
  diverted(declared, route, { classType }).generated.map(({ metadata }) => metadata.annotations);
const namesOf = ({ generated }) => generated.map(({ metadata }) => metadata.name);

describe('the canary Ingress', () => {
  it("has the stable Service's paths with their ports, the class, TLS and the allow-list", () => {
    const allowList = nginx({ 'whitelist-source-range': '10.0.0.0/8' });
    const spec = { ingressClassName: 'nginx', tls: [{ secretName: 'shop' }] };
    const paths = (name: string) => [path('/', name), path('/debug', name, { name: 'debug' })];
    const declared = ingress(
      paths('web'),
      { ...allowList, ...nginx({ 'canary-weight-total': '1000' }) },
      spec,
    );
    const copy = ingress(
      paths('web-canary'),
      { ...allowList, ...nginx({ canary: 'true', 'canary-weight': '20' }) },
      spec,
    );
    const { object, generated } = diverted(declared, { weight: 20 });
    expect(object).toBe(declared);
    expect(generated).toEqual([{ ...copy, metadata: { ...copy.metadata, name: 'front-canary' } }]);
  });

  it('leaves out other backends, rules without paths, and the default backend', () => {
    const bucket = { path: '/img', backend: { resource: { kind: 'Bucket', name: 'web' } } };
    const rules = [
      { host: 'bare.test' },
      { http: { paths: [path('/', 'cart')] } },
      { http: { paths: [bucket, path('/a')] } },
    ];
    const declared = ingress([], undefined, { rules, defaultBackend: path().backend });
    expect(diverted(declared, { weight: 20 }).generated[0].spec).toEqual({
      rules: [{ http: { paths: [path('/a', 'web-canary')] } }],
    });
  });

  it('is named after its Service too where two Rollouts could share the Ingress', () => {
    const shared = ingress([path(), path('/cart', 'cart')]);
    expect(
      ['web', 'cart'].flatMap((service) => namesOf(diverted(shared, { weight: 5 }, { service }))),
    ).toEqual(['front-web-canary', 'front-cart-canary']);
  });
});

describe('nginx', () => {
  it('takes a header, a cookie and a weight together', () => {
    expect(annotationsOf('nginx', { weight: 5, ...byHeaders(header(), cookie('beta')) })).toEqual([
      nginx({
        canary: 'true',
        'canary-by-header': 'x-canary',
        'canary-by-header-value': 'yes',
        'canary-by-cookie': 'beta',
        'canary-weight': '5',
      }),
    ]);
  });

  it('joins the matches of one header in a pattern', () => {
    const [annotations] = annotationsOf('nginx', byHeaders(header('user', 'a.b'), pattern('User', '^qa-')));
    expect(annotations).toEqual(
      nginx({
        canary: 'true',
        'canary-by-header': 'user',
        'canary-by-header-pattern': '(?:^a\\x2eb$)|(?:^qa-)',
      }),
    );
  });

  it('keeps a value with special characters as text', () => {
    const value = 'Mozilla/5.0 (X11; "a") $host`';
    const written = annotationsOf('nginx', byHeaders(header('user-agent', value)))[0][
      'nginx.ingress.kubernetes.io/canary-by-header-pattern'
    ];
    expect(written).toMatch(/^\^[\w\\]+\$$/);
    expect(
      [value, `${value}x`, value.replace('.', 'x')].map((text) => new RegExp(written).test(text)),
    ).toEqual([true, false, false]);
  });
});

describe('higress', () => {
  it('gets an Ingress for each match and one for the weight, and an exact value as a pattern', () => {
    const route = { weight: 5, ...byHeaders(header('v', '1.2'), cookie('beta')) };
    expect(namesOf(diverted(ingress(), route, { classType: 'higress' }))).toEqual([
      'front-canary',
      'front-2-canary',
      'front-3-canary',
    ]);
    expect(annotationsOf('higress', route)).toEqual([
      nginx({ canary: 'true', 'canary-by-header': 'v', 'canary-by-header-pattern': '^1\\x2e2$' }),
      nginx({ canary: 'true', 'canary-by-cookie': 'beta' }),
      nginx({ canary: 'true', 'canary-weight': '5' }),
    ]);
  });

  it('changes headers under its own prefix', () => {
    expect(annotationsOf('higress', { weight: 5, headerModifier: { remove: ['a', 'b'] } })).toMatchObject([
      { 'higress.io/request-header-control-remove': 'a,b' },
    ]);
  });
});

describe('mse', () => {
  it('tests a header and a query parameter together, and no longer selects the stable subset', () => {
    const route = { matches: [{ headers: [header()], queryParams: [pattern('user', 'qa.*')] }] };
    expect(annotationsOf('mse', route, ingress([path()], mse({ 'service-subset': 'base' })))).toEqual([
      {
        ...nginx({ canary: 'true', 'canary-by-header': 'x-canary', 'canary-by-header-value': 'yes' }),
        ...mse({ 'canary-by-query': 'user', 'canary-by-query-pattern': 'qa.*' }),
      },
    ]);
  });

  it("writes one header a line, after the Ingress's own", () => {
    const declared = ingress(
      [path()],
      mse({
        'request-header-control-update': 'zone eu\nTrack stable\n',
        'request-header-control-add': 'debug on',
      }),
    );
    const set = [
      { name: 'track', value: 'new pods' },
      { name: 'b', value: '2' },
    ];
    expect(annotationsOf('mse', { weight: 5, headerModifier: { set, remove: ['debug'] } }, declared)).toEqual(
      [
        {
          ...nginx({ canary: 'true', 'canary-weight': '5' }),
          ...mse({
            'request-header-control-update': 'zone eu\ntrack new pods\nb 2',
            'request-header-control-remove': 'debug',
          }),
        },
      ],
    );
  });
});

describe('aliyun-alb', () => {
  it('gets a match and a weight on separate Ingresses, ordered just before the declared one', () => {
    const declared = ingress([path()], alb({ order: '30', 'conditions.web': '[]' }));
    const shared = { canary: 'true', order: '29', 'conditions.web-canary': '[]' };
    expect(annotationsOf('aliyun-alb', { weight: 5, ...byHeaders(header()) }, declared)).toEqual([
      alb({ ...shared, 'canary-by-header': 'x-canary', 'canary-by-header-value': 'yes' }),
      alb({ ...shared, 'canary-weight': '5' }),
    ]);
  });

  it("takes a match only where it cannot overtake another backend's path", () => {
    const faultWith = (...paths: object[]) =>
      diverted(ingress(paths), byHeaders(header()), { classType: 'aliyun-alb' }).fault;
    expect(faultWith(path('/cart', 'cart'), path('/'))).toContain('requests for /cart');
    expect(faultWith(path('/web'), path('/', 'cart'))).toBeUndefined();
  });
});

const setting = (value: string) => ({ weight: 5, headerModifier: { set: [{ name: 'a', value }] } });

it.each([
  ['nginx', byHeaders(header('a'), header('b')), 'the same one'],
  ['nginx', byHeaders(cookie('a'), cookie('b')), 'one cookie'],
  ['nginx', byHeaders(pattern('a', 'x; y')), 'write \\x3b'],
  ['nginx', byHeaders(header('a$b')), 'header name'],
  ['nginx', { matches: [{ headers: [header()], queryParams: [header()] }] }, 'query parameter'],
  ['nginx', { matches: [{ headers: [header()], path: prefix('/a') }] }, 'a path'],
  ['nginx', setting('b'), 'cannot change the headers'],
  ['higress', byHeaders(cookie('a|b')), 'cookie name'],
  ['higress', setting('%DOWNSTREAM_REMOTE_ADDRESS%'), 'as a variable'],
  ['mse', setting('b\nadmin true'), 'value of a'],
  ['mse', { matches: [{ queryParams: [header('a'), header('b')] }] }, 'one query parameter'],
  ['aliyun-alb', byHeaders(pattern('a', 'b')), 'by a pattern'],
  ['aliyun-alb', byHeaders(header('a', 'b*')), 'wildcards'],
  ['aliyun-alb', setting('b'), 'cannot change the headers'],
])('%s refuses %j', (classType, route, reason) => {
  expect(diverted(ingress(), route, { classType })).toMatchObject({
    generated: [],
    fault: expect.stringContaining(reason),
  });
});

it.each([
  ['nginx', nginx({ canary: 'true' }), 'itself a canary'],
  ['higress', { 'higress.io/destination': 'web.dns' }, 'overrides its backends'],
  ['aliyun-alb', alb({ order: '1' }), 'order of 1'],
])('%s refuses an Ingress with %j', (classType, annotations, reason) => {
  expect(diverted(ingress([path()], annotations), byHeaders(header()), { classType }).fault).toContain(
    reason,
  );
});
