import { writeFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { inspect } from 'node:util';
import { generate } from 'selfsigned';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openConnections } from '../../../agent/cli/connections.js';
import { rulesOf } from '../../../agent/cli/forge-options.js';
import { authoritiesWith } from '../../../agent/network/authorities.js';
import { proxiesIn } from '../../../agent/network/proxy.js';
import { type Certificate, createLoopbackCertificate } from '../../../lab/certificate.js';
import { listenOnLoopback, LOOPBACK } from '../../../lab/loopback.js';
import { serve } from '../kube/loopback.js';
import { testDirectory } from '../lab/test-directory.js';
import { setUpRemote } from './remote.js';

const PROXY_USER = 'ada:hunter2%2F%40';
const PROXY_HEADER = `Basic ${btoa('ada:hunter2/@')}`;

/** Takes every request to `site`, whatever its host: the names in these tests are never resolved. */
async function startHttpProxy(site: string, tls?: Certificate) {
  const port = Number(new URL(site).port);
  const state = { seen: [] as string[], stalls: false, tunnels: new Set<Socket>() };
  const admits = ({ headers }: http.IncomingMessage) => headers['proxy-authorization'] === PROXY_HEADER;
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('request', (incoming, response) => {
    if (!admits(incoming)) return response.writeHead(407).end();
    const { origin, pathname, search } = new URL(incoming.url);
    state.seen.push(origin);
    delete incoming.headers['proxy-authorization'];
    relay(site + pathname + search, incoming, response);
  });
  server.on('connect', (incoming, client: Socket) => {
    state.tunnels.add(client.on('error', () => {}).on('end', () => state.tunnels.delete(client)));
    if (state.stalls) return client.resume();
    if (!admits(incoming)) return client.end('HTTP/1.1 407 Sign in\r\n\r\n');
    if (incoming.url !== 'git.invalid:443') return client.end('HTTP/1.1 403 No\r\n\r\n');
    state.seen.push(incoming.url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    const upstream = connect(port, LOOPBACK).on('error', () => client.destroy());
    client.pipe(upstream).pipe(client);
  });
  onTestFinished(() => {
    server.close().closeAllConnections();
    for (const tunnel of state.tunnels) tunnel.destroy();
  });
  const address = `${LOOPBACK}:${await listenOnLoopback(server)}`;
  const as = (user: string) => `${tls ? 'https' : 'http'}://${user}@${address}`;
  return Object.assign(state, { as });
}

function relay(url: string, incoming: http.IncomingMessage, response: http.ServerResponse) {
  const { method, headers } = incoming;
  const forward = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  incoming.pipe(http.request(url, { method, headers }, forward));
}

async function certificateFor(name: string): Promise<Certificate> {
  const { cert, private: key } = await generate([{ name: 'commonName', value: name }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 2, value: name }] }],
  });
  return { cert, key };
}

/** A site that serves git and an empty forge, and the agent's connections to it. */
async function setUp(siteTls?: Certificate, proxyTls?: Certificate) {
  const remote = await setUpRemote();
  const tip = await remote.repository.commit({}, 'First');
  const headers: string[] = [];
  const site = await serve((incoming, response) => {
    headers.push(...Object.keys(incoming.headers));
    if (incoming.url!.startsWith('/api/')) response.end('[]');
    else relay(remote.server.url + incoming.url!.replace('/shop', ''), incoming, response);
  }, siteTls);
  const proxy = await startHttpProxy(site, proxyTls);
  const caFile = join(await testDirectory(), 'ca.pem');
  await writeFile(caFile, [siteTls?.cert, proxyTls?.cert].join('\n'));

  /** The tip and the open pull requests, or the two errors in full. */
  async function reach(origin: string, env: NodeJS.ProcessEnv, trusting = siteTls !== undefined) {
    const flags = { repo: `${origin}/shop/config.git`, branch: 'main', path: '.', forge: 'gitea' as const };
    const { git, forge, close } = await openConnections(
      { ...flags, caFile: trusting ? caFile : undefined },
      await rulesOf(flags),
      { ...env, GITWEIR_FORGE_TOKEN: 'sesame' },
    );
    const outcomes = await Promise.allSettled([git.poll(), forge!.openPullRequests()]);
    await close();
    return outcomes.map((outcome) =>
      outcome.status === 'fulfilled' ? outcome.value : inspect(outcome.reason, { depth: 10 }),
    );
  }
  return { ...remote, tip, site, proxy, headers, reach };
}

const both = (pattern: RegExp) => [expect.stringMatching(pattern), expect.stringMatching(pattern)];

describe('git and the forge', () => {
  it.each(['HTTP', 'HTTPS'])('tunnel through an %s proxy to a site with a private CA', async (kind) => {
    const proxyTls = kind === 'HTTPS' ? await createLoopbackCertificate() : undefined;
    const { tip, proxy, headers, reach } = await setUp(await certificateFor('git.invalid'), proxyTls);
    const env = { HTTPS_PROXY: proxy.as(PROXY_USER) };
    expect(await reach('https://git.invalid', env)).toEqual([tip, []]);
    expect(new Set(proxy.seen)).toEqual(new Set(['git.invalid:443']));
    expect(headers).not.toContain('proxy-authorization');
    expect(await reach('https://git.invalid', env, false)).toEqual(both(/authority in --ca-file/));
  });

  it('hand plain HTTP to the proxy, but never what is for loopback', async () => {
    const { tip, site, proxy, reach } = await setUp();
    const env = { http_proxy: proxy.as(PROXY_USER) };
    expect(await reach(site, env)).toEqual([tip, []]);
    expect(proxy.seen).toEqual([]);
    expect(await reach('http://git.invalid', env)).toEqual([tip, []]);
    expect(new Set(proxy.seen)).toEqual(new Set(['http://git.invalid']));
  });

  it("say what to do about a proxy's refusal, without its password", async () => {
    const { proxy, reach } = await setUp(await certificateFor('other.invalid'));
    const [right, wrong] = [proxy.as(PROXY_USER), proxy.as('ada:hunter2')];
    for (const [origin, url, advice] of [
      ['https://git.invalid', wrong, /407 .*check the user and password/],
      ['http://git.invalid', wrong, /407 .*check the user and password/],
      ['https://other.invalid', right, /403 .*allow other.invalid there/],
      ['https://git.invalid', right, /does not match certificate's altnames/],
    ] as const) {
      const errors = await reach(origin, { HTTPS_PROXY: url, HTTP_PROXY: url });
      expect(errors).toEqual(both(advice));
      expect(errors.join()).not.toMatch(new RegExp(`hunter2|${btoa('ada:hunte')}`));
    }
  });
});

it('a proxy that never answers cannot hold a poll, nor keep its socket', async () => {
  const { proxy, open } = await setUp();
  proxy.stalls = true;
  const proxyFor = proxiesIn({ HTTPS_PROXY: proxy.as(PROXY_USER) });
  const source = open({ url: 'https://git.invalid/r.git', proxyFor, timeoutMs: 300 });
  await expect(source.poll()).rejects.toThrow('took longer than 0.3s');
  await expect.poll(() => proxy.tunnels.size, { timeout: 20_000 }).toBe(0);
});

describe('the proxy variables', () => {
  it.each([
    ['', 'https://git.corp.invalid', true],
    ['*', 'https://git.corp.invalid', false],
    ['a.invalid, CORP.invalid', 'https://git.corp.invalid', false],
    ['.corp.invalid', 'https://corp.invalid', false],
    ['*.corp.invalid', 'https://git.corp.invalid.', false],
    ['corp.invalid', 'https://megacorp.invalid', true],
    ['corp.invalid:443', 'https://corp.invalid', false],
    ['corp.invalid:8443', 'https://corp.invalid', true],
    ['192.0.2.0/25', 'https://192.0.2.7', false],
    ['192.0.2.0/25,2.200,192.0.2.0/99', 'https://192.0.2.200', true],
    ['[2001:db8::1]:443', 'https://[2001:db8::1]', false],
    ['2001:db8::/32', 'https://[2001:db8::1]', false],
    ['', 'https://localhost:3000', false],
    ['', 'https://[::1]', false],
    ['', 'http://git.corp.invalid', false],
  ])('with NO_PROXY=%s, use HTTPS_PROXY for %s: %s', (NO_PROXY, target, isProxied) => {
    const proxy = proxiesIn({ HTTPS_PROXY: 'proxy.invalid:3128', NO_PROXY })(new URL(target));
    expect(proxy).toEqual(isProxied ? { origin: 'http://proxy.invalid:3128' } : undefined);
  });

  it('prefer their lower-case names', () => {
    const env = { https_proxy: 'a.invalid', HTTPS_PROXY: 'b.invalid', no_proxy: 'c.invalid', NO_PROXY: '*' };
    expect(proxiesIn(env)(new URL('https://git.invalid'))).toEqual({ origin: 'http://a.invalid' });
  });

  it.each(['socks5://ada:hunter2@proxy.invalid', 'http://ada:12/hunter2@proxy.invalid', 'ada:hunter2'])(
    'refuse %s without repeating it',
    (HTTP_PROXY) => {
      expect(() => proxiesIn({ HTTP_PROXY })).toThrow('HTTP_PROXY must be http://');
      expect(() => proxiesIn({ HTTP_PROXY })).not.toThrow('hunter2');
    },
  );
});

it('--ca-file adds to the other authorities, and must hold certificates', async () => {
  const folder = await testDirectory();
  const [file, extraFile] = [join(folder, 'own'), join(folder, 'extra')];
  const [own, extra] = [await certificateFor('own.invalid'), await certificateFor('extra.invalid')];
  await expect(authoritiesWith(file, {})).rejects.toThrow('cannot read --ca-file');
  await writeFile(file, own.key);
  await expect(authoritiesWith(file, {})).rejects.toThrow('holds no PEM certificate');
  await writeFile(file, own.cert.replace(/\n.{8}/, '\n'));
  await expect(authoritiesWith(file, {})).rejects.toThrow('damaged certificate');
  await Promise.all([writeFile(file, own.cert), writeFile(extraFile, extra.cert)]);
  expect(await authoritiesWith(file, { NODE_EXTRA_CA_CERTS: extraFile })).toEqual([
    ...rootCertificates,
    extra.cert.trim(),
    own.cert.trim(),
  ]);
});
