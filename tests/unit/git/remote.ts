import { readdir } from 'node:fs/promises';
import { onTestFinished } from 'vitest';
import { GitArchive } from '../../../agent/git/git-archive.js';
import { GitSource, type GitSourceOptions } from '../../../agent/git/git-source.js';
import { startGitServer, type GitServerOptions } from '../../../lab/git-server.js';
import { testDirectory } from '../lab/test-directory.js';

/** A served repository for the current test, and a way to open sources on it. */
export async function setUpRemote(serverOptions?: GitServerOptions) {
  const server = await startGitServer(serverOptions);
  onTestFinished(server.stop);
  const repository = await server.createRepository('config');
  const directory = await testDirectory();

  const wanted = (path: string) => path.endsWith('.yaml') && !path.startsWith('.');
  const defaults = { url: repository.url, branch: 'main', path: '.', wanted, directory };

  function open(options: Partial<GitSourceOptions> = {}) {
    const source = new GitSource({ ...defaults, ...options });
    onTestFinished(() => source.close());
    return source;
  }

  function openArchive(options: Partial<GitSourceOptions> = {}) {
    const archive = new GitArchive({ ...defaults, ...options });
    onTestFinished(() => archive.close());
    return archive;
  }

  async function bytesOf(action: () => Promise<unknown>) {
    const before = repository.bytesServed();
    await action();
    return repository.bytesServed() - before;
  }

  return { server, repository, directory, open, openArchive, bytesOf, clones: () => readdir(directory) };
}

/** Text by path, or the reason why there is none. */
export async function latestFiles(source: GitSource) {
  const files = await source.files(await source.poll());
  return Object.fromEntries(
    files.map(({ path, content, unreadable }) => [path, unreadable ?? Buffer.from(content).toString()]),
  );
}
