import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ApiClient, type ClientOptions } from '../../agent/forge/api/client.js';
import { route, segments } from '../../agent/forge/api/paths.js';
import { startJsonServer } from './support/json-server.js';
import { conditional, paged } from './support/rest.js';

const TOKEN = 'sesame-1234';
const START = Date.parse('2026-01-05T10:00:00Z');

async function serve(handle: Parameters<typeof startJsonServer>[0], options: Partial<ClientOptions> = {}) {
  const server = await startJsonServer(handle);
  onTestFinished(server.stop);
  const clock = { now: START };
  const client = new ApiClient({
    root: server.url,
    token: async () => TOKEN,
    now: () => clock.now,
    ...options,
  });
  return { ...server, client, clock };
}

const failureOf = (request: Promise<unknown>) =>
  request.then(
    () => expect.fail('it succeeded'),
    (error) => error,
  );

describe('paging', () => {
  const five = (request) => paged(request, { body: [1, 2, 3, 4, 5] });

  it('follows links to the end, on connections that it keeps', async () => {
    const { client, requests } = await serve(five);
    expect(await client.list('/items')).toEqual([1, 2, 3, 4, 5]);
    await client.list('/items');
    expect(new Set(requests.map(({ port }) => port)).size).toBeLessThan(requests.length / 2);
  });

  it('asks for no page that is not needed', async () => {
    const { client, requests } = await serve(five);
    for await (const item of client.each('/items')) if (item === 3) break;
    expect(requests).toHaveLength(2);
  });

  it('fails at its bound rather than cut a list short', async () => {
    const { client } = await serve(five, { limits: { pages: 2 } });
    await expect(client.list('/items')).rejects.toThrow('/items has over 2 pages');
  });

  it('stays on its own origin when a link names another', async () => {
    const other = await serve(() => ({ body: ['other'] }));
    const { client } = await serve(({ url }) =>
      url.search === '?page=2'
        ? { body: [2] }
        : { body: [1], headers: { Link: `<${other.url}/items?page=2>; rel="next"` } },
    );
    expect(await client.list('/items')).toEqual([1, 2]);
    expect(other.requests).toEqual([]);
  });

  it('goes by the total where there are no links, even one that counts hidden items', async () => {
    const { client } = await serve((request) => ({
      body: five(request).body,
      headers: { 'X-Total-Count': '6' },
    }));
    expect(await client.list('/items')).toEqual([1, 2, 3, 4, 5]);
  });

  it('sees a list grow behind a full page whose ETag stays the same', async () => {
    const items = [1, 2];
    const { client } = await serve((request) => {
      const reply = conditional(request, paged(request, { body: items }));
      return reply.status === 304 ? { status: 304 } : reply;
    });
    await client.list('/items?per_page=2');
    items.push(3);
    expect(await client.list('/items?per_page=2')).toEqual([1, 2, 3]);
  });

  it('refuses an answer that is no list', async () => {
    const { client } = await serve(() => ({ body: { items: [] } }));
    await expect(client.list('/items')).rejects.toThrow('did not answer with a list');
  });
});

describe('conditional requests', () => {
  it('reuses an answer until it changes', async () => {
    const body = { version: 1 };
    const { client, requests } = await serve((request) => conditional(request, { body }));
    await client.get('/thing');
    expect(await client.get('/thing')).toEqual({ version: 1 });
    expect(requests[1].headers['if-none-match']).toMatch(/^W\//);
    body.version = 2;
    expect(await client.get('/thing')).toEqual({ version: 2 });
  });

  it('forgets the least recently used answer when its cache is full', async () => {
    const { client, requests } = await serve(
      (request) => conditional(request, { body: 'x'.repeat(10_000) }),
      { limits: { cacheBytes: 25_000 } },
    );
    for (const path of ['/a', '/b', '/a', '/c', '/a', '/b']) await client.get(path);
    expect(requests.map(({ headers }) => 'if-none-match' in headers)).toEqual([
      false,
      false,
      true,
      false,
      true,
      false,
    ]);
  });
});

describe('rate limits', () => {
  // The forge's clock is a day ahead.
  const forgeNow = START + 86_400_000;
  const inSeconds = (seconds) => String(forgeNow / 1000 + seconds);

  it.each([
    ['Retry-After in seconds', 429, { 'Retry-After': '30' }, 30],
    ['Retry-After as a date', 503, { 'Retry-After': new Date(forgeNow + 90_000).toUTCString() }, 90],
    ["GitHub's spent quota", 403, { 'X-RateLimit-Remaining': '0', 'X-RateLimit-Reset': inSeconds(600) }, 600],
    ["GitLab's spent quota", 429, { 'RateLimit-Remaining': '0', 'RateLimit-Reset': inSeconds(40) }, 40],
    ['a reset in seconds from now', 429, { 'RateLimit-Remaining': '0', 'RateLimit-Reset': '20' }, 20],
    ['a limit that names no time', 403, {}, 60],
    ['a wait that is beyond belief', 429, { 'Retry-After': '99999999999999999' }, 3600],
  ])('sends nothing after %s, until the time is up', async (_, status, headers, seconds) => {
    const replies = [
      {
        status,
        headers: { ...headers, Date: new Date(forgeNow).toUTCString() },
        body: { message: 'rate limit exceeded' },
      },
    ];
    const { client, clock, requests } = await serve(() => replies.shift() ?? { body: 'fine' });
    const retryAt = START + seconds * 1000;
    await expect(client.get('/a')).rejects.toMatchObject({ status, retryAt });
    clock.now = retryAt - 1;
    await expect(client.send('POST', '/b', {})).rejects.toMatchObject({ name: 'ForgeError', retryAt });
    expect(requests).toHaveLength(1);
    clock.now = retryAt;
    expect(await client.get('/a')).toBe('fine');
  });

  it('takes the answer that spends the quota, and then waits', async () => {
    const { client } = await serve(() => ({
      body: 'last',
      headers: { 'RateLimit-Remaining': '0', 'RateLimit-Reset': '5' },
    }));
    expect(await client.get('/a')).toBe('last');
    await expect(client.get('/a')).rejects.toMatchObject({ status: 429, retryAt: START + 5000 });
  });

  it('does not take a missing permission for a limit', async () => {
    const headers = { 'X-RateLimit-Remaining': '4999', 'X-RateLimit-Reset': inSeconds(600) };
    const { client } = await serve(() => ({ status: 403, headers, body: { message: 'Not accessible' } }));
    const error = await failureOf(client.get('/a'));
    expect(error).toMatchObject({ status: 403, retryAt: undefined });
    expect(error.message).toContain("403 Not accessible; check the forge token's permissions");
  });
});

describe('outages', () => {
  it.each([
    ['an error page', (response) => response.writeHead(502).end('<html>'), 502, '502 Bad Gateway'],
    ['a sign-in page', (response) => response.end('<html>'), 200, 'did not answer with JSON'],
    ['a dropped connection', (response) => response.destroy(), 0, 'failed: other side closed'],
    ['an endless answer', (response) => response.write('x'.repeat(2000)), 0, 'over 1000 bytes'],
  ])('reports %s, and works again afterwards', async (_, misbehave, status, message) => {
    const { client } = await serve(
      ({ url }, response) => (url.pathname === '/good' ? { body: 'fine' } : void misbehave(response)),
      { limits: { answerBytes: 1000 } },
    );
    await expect(client.get('/bad')).rejects.toMatchObject({
      name: 'ForgeError',
      status,
      message: expect.stringContaining(message),
    });
    expect(await client.get('/good')).toBe('fine');
  });

  it.each([
    ['never starts', () => undefined],
    ['never ends', (_, response) => void response.write('[')],
  ])('gives up on an answer that %s', async (_, handle) => {
    const { client } = await serve(handle, { limits: { timeoutMs: 50 } });
    await expect(client.get('/a')).rejects.toThrow('no answer in 0.05s');
  });

  it('fails a request under way when it is disconnected', async () => {
    const { client } = await serve(() => void client.disconnect());
    await expect(client.get('/a')).rejects.toThrow('disconnected');
  });
});

describe('redirects', () => {
  it('repeats a write as it was, on the same origin', async () => {
    const { client, requests } = await serve(({ url }) =>
      url.pathname === '/old' ? { status: 301, headers: { Location: '/new' } } : { body: 'moved' },
    );
    expect(await client.send('POST', '/old', { a: 1 })).toBe('moved');
    expect(requests[1]).toMatchObject({
      method: 'POST',
      body: { a: 1 },
      headers: { authorization: `Bearer ${TOKEN}` },
    });
  });

  it('goes to no other origin', async () => {
    const other = await serve(() => ({ body: 'other' }));
    const { client } = await serve(() => ({ status: 307, headers: { Location: `${other.url}/a` } }));
    await expect(client.get('/a')).rejects.toThrow(`redirects to ${other.url}, where no token is sent`);
    expect(other.requests).toEqual([]);
  });

  it('ends a loop', async () => {
    const { client } = await serve(() => ({ status: 302, headers: { Location: '/a' } }));
    await expect(client.get('/a')).rejects.toThrow('more than 3 redirects');
  });
});

describe('the token', () => {
  it('is hidden when the forge quotes it, even where the message is cut', async () => {
    const { client } = await serve(() => ({ status: 401, body: { message: `${TOKEN} `.repeat(100) } }));
    const error = await failureOf(client.get('/a'));
    expect(error.message).toContain('401 (hidden)');
    expect(inspect(error)).not.toContain('sesa');
  });

  it('is neither sent nor quoted if it is no valid header', async () => {
    const { client, requests } = await serve(() => ({ body: 'fine' }), {
      token: async () => `${TOKEN}\nmore`,
    });
    const error = await failureOf(client.get('/a'));
    expect(error.message).toContain('the token holds a space');
    expect(inspect(error)).not.toContain(TOKEN);
    expect(requests).toEqual([]);
  });
});

it('lets no name lead to another route', () => {
  expect(route`/branches/${'a/b?c#d'}`).toBe('/branches/a%2Fb%3Fc%23d');
  expect(segments('a b/%2e%2e')).toBe('a%20b/%252e%252e');
  expect(() => segments('a/../../user')).toThrow('cannot be part of a path');
});
