import { readdir } from 'node:fs/promises';
import { onTestFinished } from 'vitest';
import { GitSource, type GitSourceOptions } from '../../../agent/git/git-source.js';
import { startGitServer, type GitServerOptions } from '../../../lab/git-server.js';
import { testDirectory } from '../lab/test-directory.js';

/** A served repository for the current test, and a way to open sources on it. */
export async function setUpRemote(serverOptions?: GitServerOptions) {
  const server = await startGitServer(serverOptions);
  onTestFinished(server.stop);
  const repository = await server.createRepository('config');
  const directory = await testDirectory();

  function open(options: Partial<GitSourceOptions> = {}) {
    const wanted = (path: string) => path.endsWith('.yaml') && !path.startsWith('.');
    const source = new GitSource({
      url: repository.url,
      branch: 'main',
      path: '.',
      wanted,
      directory,
      ...options,
    });
    onTestFinished(() => source.close());
    return source;
  }

  async function bytesOf(action: () => Promise<unknown>) {
    const before = repository.bytesServed();
    await action();
    return repository.bytesServed() - before;
  }

  return { server, repository, directory, open, bytesOf, clones: () => readdir(directory) };
}

/** Text by path, or the reason why there is none. */
export async function latestFiles(source: GitSource) {
  const files = await source.files(await source.poll());
  return Object.fromEntries(
    files.map(({ path, content, unreadable }) => [path, unreadable ?? Buffer.from(content).toString()]),
  );
}
