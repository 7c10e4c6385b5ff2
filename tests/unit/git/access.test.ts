import { writeFile } from 'node:fs/promises';
import { request } from 'node:http';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, it } from 'vitest';
import { gitCredentials } from '../../../agent/git/credentials.js';
import { parseRepositoryUrl } from '../../../agent/git/repository-url.js';
import { createLoopbackCertificate } from '../../../lab/certificate.js';
import { serve } from '../kube/loopback.js';
import { testDirectory } from '../lab/test-directory.js';
import { setUpRemote } from './remote.js';

const withToken = (token: string) => ({ credentials: gitCredentials({ GITWEIR_GIT_TOKEN: token }) });

describe('a private repository', () => {
  it('opens over HTTPS to a user name and password, if its certificate is trusted', async () => {
    const auth = { username: 'ada', password: 'p:ä ss' };
    const { server, repository, open } = await setUpRemote({ auth, tls: true });
    const tip = await repository.commit({}, 'First');
    const credentials = gitCredentials({ GITWEIR_GIT_USERNAME: 'ada', GITWEIR_GIT_PASSWORD: auth.password });
    expect(await open({ credentials, ca: server.ca }).poll()).toBe(tip);
    await expect(open({ credentials }).poll()).rejects.toThrow('NODE_EXTRA_CA_CERTS');
  });

  it('opens once the token file is rotated, and never shows the token', async () => {
    const { repository, open } = await setUpRemote({ auth: { token: 'fresh' } });
    const tip = await repository.commit({}, 'First');
    const file = join(await testDirectory(), 'token');
    const source = open({ credentials: gitCredentials({ GITWEIR_GIT_TOKEN_FILE: file }) });
    await expect(source.poll()).rejects.toThrow('GITWEIR_GIT_TOKEN_FILE names: ENOENT');
    await writeFile(file, 'hunter2\n');
    const shown = inspect(await source.poll().catch((error) => error));
    expect(shown).toMatch(/401.*check that the credentials/);
    expect(shown).not.toContain('hunter2');
    await writeFile(file, 'fresh\n');
    expect(await source.poll()).toBe(tip);
  });

  it.each([401, 403, 404])('says which variable to set after a %i', async (status) => {
    const { open } = await setUpRemote();
    const url = await serve((_, response) => response.writeHead(status).end());
    await expect(open({ url }).poll()).rejects.toThrow(new RegExp(`${status}.*set GITWEIR_GIT_TOKEN`));
  });

  it('is not confused with its sign-in page', async () => {
    const { open } = await setUpRemote();
    const url = await serve((_, response) => response.end('<html>'));
    await expect(open({ url }).poll()).rejects.toThrow('did not answer as a git server');
  });
});

describe('a redirect', () => {
  const redirectTo = (base: string) => (incoming, response) =>
    response.writeHead(301, { Location: base + incoming.url.replace(/^\/old/, '') }).end();

  it('within the origin keeps the credentials, and moves the later requests too', async () => {
    const { server, repository, open } = await setUpRemote({ auth: { token: 'secret' } });
    const tip = await repository.commit({}, 'First');
    const front = await serve((incoming, response) => {
      const { url, method, headers } = incoming;
      if (url.startsWith('/old/info/refs')) return redirectTo('/config.git')(incoming, response);
      const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      incoming.pipe(request(server.url + url, { method, headers }, relay));
    });
    expect(await open({ url: `${front}/old`, ...withToken('secret') }).poll()).toBe(tip);
  });

  it('to another origin is followed without the credentials', async () => {
    const [unlocked, locked] = [await setUpRemote(), await setUpRemote({ auth: { token: 'secret' } })];
    const pollThroughRedirect = async ({ repository, open }) =>
      open({ url: await serve(redirectTo(repository.url)), ...withToken('secret') }).poll();
    const tip = await unlocked.repository.commit({}, 'First');
    expect(await pollThroughRedirect(unlocked)).toBe(tip);
    await expect(pollThroughRedirect(locked)).rejects.toThrow(/401.*where credentials are not sent/);
  });

  it('is refused from HTTPS to HTTP, and when it never ends', async () => {
    const { repository, open } = await setUpRemote();
    const certificate = await createLoopbackCertificate();
    const url = await serve(redirectTo(repository.url), certificate);
    await expect(open({ url, ca: certificate.cert }).poll()).rejects.toThrow('not secure');
    await expect(open({ url: await serve(redirectTo('')) }).poll()).rejects.toThrow('more than 5 times');
  });
});

describe('the settings', () => {
  it.each([
    ['ssh://ada:hunter2@git.invalid/config.git', 'GITWEIR_GIT_SSH_KEY_FILE'],
    ['ssh://ada:12/hunter2@git.invalid/config.git', 'GITWEIR_GIT_SSH_KEY_FILE'],
    ['ada:hunter2@git.invalid/config.git', 'must not hold a password'],
    ['ssh://git.invalid:70000/config.git', 'not a valid URL'],
    ['git@git.invalid:--help', 'not a valid URL'],
    ['git://ada:hunter2@git.invalid/config.git', 'must be https://'],
    ['git.invalid/shop/config', 'must be https://'],
    ['file://config', 'file:///ABSOLUTE/PATH'],
    ['https://ada:hunter2@git.invalid/config.git', 'GITWEIR_GIT_TOKEN'],
    ['https://hunter2@git.invalid/config.git', 'GITWEIR_GIT_TOKEN'],
    ['https://ada:12/hunter2@git.invalid/config.git', 'GITWEIR_GIT_TOKEN'],
    ['https:///hunter2@git.invalid/config.git', 'GITWEIR_GIT_TOKEN'],
    ['https://git.invalid/config.git?token=hunter2', 'query'],
    ['https://git.invalid:hunter2/config.git', 'not a valid URL'],
  ])('refuse the URL %s without repeating it', (url, advice) => {
    expect(() => parseRepositoryUrl(url)).toThrow(advice);
    expect(() => parseRepositoryUrl(url)).not.toThrow('hunter2');
  });

  it.each([
    [
      'git@Git.invalid:shop/config.git',
      { user: 'git', host: 'git.invalid', port: 22, path: 'shop/config.git' },
    ],
    ['git.invalid:/srv/config', { user: 'git', path: '/srv/config' }],
    ['ssh://ada@[::1]:2222/a%20b.git', { user: 'ada', host: '::1', port: 2222, path: '/a b.git' }],
    ['ssh://git.invalid/~ada/config', { port: 22, path: '~ada/config' }],
    ['file:///srv/a%20b', { kind: 'local', path: '/srv/a b' }],
    ['./a:b', { kind: 'local', path: join(process.cwd(), 'a:b') }],
  ])('read %s as git does', (url, location) => {
    expect(parseRepositoryUrl(url)).toMatchObject(location);
  });

  it('give no credentials when the variables are unset or empty', () => {
    expect(gitCredentials({ GITWEIR_GIT_TOKEN: '', GITWEIR_GIT_USERNAME: '' })).toBeUndefined();
  });

  it('give a token a user name, unless one is set', async () => {
    const env = { GITWEIR_GIT_TOKEN: 't' };
    expect(await gitCredentials(env)()).toEqual({ username: 'x-access-token', password: 't' });
    expect(await gitCredentials({ ...env, GITWEIR_GIT_USERNAME: 'ada' })()).toMatchObject({
      username: 'ada',
    });
  });

  it.each([
    [{ GITWEIR_GIT_TOKEN: 't', GITWEIR_GIT_TOKEN_FILE: 'f' }, 'not both'],
    [{ GITWEIR_GIT_TOKEN: 't', GITWEIR_GIT_PASSWORD_FILE: 'f' }, 'not both'],
    [{ GITWEIR_GIT_PASSWORD: 'p' }, 'needs GITWEIR_GIT_USERNAME'],
    [{ GITWEIR_GIT_USERNAME: 'ada' }, 'needs GITWEIR_GIT_PASSWORD'],
  ])('refuse %o', (env, problem) => {
    expect(() => gitCredentials(env)).toThrow(problem);
  });
});
