import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { startGitServer, type GitServerOptions } from '../../../lab/git-server.js';
import { testDirectory } from './test-directory.js';

async function setUp(options?: GitServerOptions) {
  const server = await startGitServer(options);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await server.stop();
  });
  const repository = await server.createRepository('apps');
  const sha = await repository.commit({ 'shop/web.yaml': 'one', 'old.yaml': 'old' }, 'Add web');
  return { server, repository, sha, dir: await testDirectory() };
}

const withCredentials = (url: string, credentials: string) => url.replace('://', `://${credentials}@`);

describe('the git server', () => {
  it('serves written and deleted files on main', async () => {
    const { repository, dir } = await setUp();
    const sha = await repository.commit({ 'shop/web.yaml': Buffer.from('two'), 'old.yaml': null }, 'Edit');
    await repository.git('clone', repository.url, dir);

    expect(await repository.git('-C', dir, 'rev-parse', 'main')).toBe(sha);
    expect(await readFile(join(dir, 'shop/web.yaml'), 'utf8')).toBe('two');
    expect(existsSync(join(dir, 'old.yaml'))).toBe(false);
  });

  it('shows every change of a ref at once, however it was made', async () => {
    const { repository, sha } = await setUp();
    const { git, url } = repository;
    const onServer = async (...args: string[]) =>
      git('-C', await git('remote', 'get-url', 'origin'), ...args);
    const changes = [
      () => repository.commit({}, 'Move main'),
      () => git('push', url, 'main:team/topic'),
      () => onServer('pack-refs', '--all'),
      () => onServer('branch', '--delete', '--force', 'team/topic'),
      () => onServer('update-ref', 'refs/heads/main', sha),
    ];
    await git('ls-remote', url);
    for (const change of changes) {
      await change();
      expect(await git('ls-remote', url)).toBe(await git('ls-remote', 'origin'));
    }
  });

  it('accepts a push over HTTP, also one large enough to be chunked', async () => {
    const { repository } = await setUp();
    await writeFile(join(repository.workDir, 'large'), randomBytes(2_000_000));
    await repository.git('add', 'large');
    await repository.git('commit', '--message', 'Add a large file');
    await repository.git('push', repository.url, 'main');

    expect(await repository.git('ls-remote', 'origin', 'main')).toContain(
      await repository.git('rev-parse', 'HEAD'),
    );
  });

  it('counts what each repository served', async () => {
    const { server, repository, dir } = await setUp();
    const other = await server.createRepository('other');
    await repository.commit({ large: randomBytes(100_000) }, 'Add a large file');
    expect(repository.bytesServed()).toBe(0);

    await repository.git('clone', repository.url, dir);
    const clone = repository.bytesServed();
    await repository.commit({ small: 'x' }, 'Add a small file');
    await repository.git('-C', dir, 'fetch');

    expect(clone).toBeGreaterThan(100_000);
    expect(repository.bytesServed() - clone).toBeGreaterThan(0);
    expect(repository.bytesServed() - clone).toBeLessThan(5_000);
    expect(other.bytesServed()).toBe(0);
  });

  it.each([
    { auth: { username: 'ann', password: 'a:b' }, right: 'ann:a%3Ab', wrong: 'bob:a%3Ab' },
    { auth: { token: 'secret' }, right: 'anyone:secret', wrong: 'anyone:other' },
  ])('demands the credentials $auth', async ({ auth, right, wrong }) => {
    const { repository, sha } = await setUp({ auth });
    const { git, url } = repository;

    await expect(git('ls-remote', url)).rejects.toThrow('could not read Username');
    await expect(git('ls-remote', withCredentials(url, wrong))).rejects.toThrow('Authentication failed');
    expect(await git('ls-remote', withCredentials(url, right))).toContain(sha);
  });

  it('speaks TLS to a client that trusts its certificate', async () => {
    const { server, repository, sha } = await setUp({ tls: true });
    const { git, url } = repository;

    await expect(git('ls-remote', url)).rejects.toThrow(/certificate/i);
    expect(await git('-c', `http.sslCAInfo=${server.caFile}`, 'ls-remote', url)).toContain(sha);
  });

  it('answers 404 for an unknown repository', async () => {
    const { server } = await setUp();
    expect((await fetch(`${server.url}/absent.git/info/refs?service=git-upload-pack`)).status).toBe(404);
  });

  it("ignores the user's git configuration", async () => {
    const { repository, dir } = await setUp();
    await writeFile(join(dir, '.gitconfig'), '[commit]\ngpgsign = true\n[gpg]\nprogram = false\n');
    await mkdir(join(dir, '.config/git'), { recursive: true });
    await writeFile(join(dir, '.config/git/ignore'), '*.yaml\n');
    vi.stubEnv('HOME', dir);
    vi.stubEnv('GIT_DIR', join(dir, 'absent'));

    await repository.commit({ 'new.yaml': 'new' }, 'Add a file');
    expect(await repository.git('show', 'origin/main:new.yaml')).toBe('new');
  });

  it('leaves no port and no files when stopped', async () => {
    const { server, repository } = await setUp();
    await server.stop();

    await expect(fetch(server.url)).rejects.toThrow();
    expect(existsSync(repository.workDir)).toBe(false);
  });
});
