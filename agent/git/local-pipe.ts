import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { GitError } from './errors.js';
import type { Pipe } from './pipe-remote.js';

/** Serves a repository on this machine by the installed git, which knows every layout that it may have. */
export async function openLocalPipe(path: string, protocol: string): Promise<Pipe> {
  // Enough to find git and its `safe.directory`. Neither the agent's secrets nor a GIT_DIR are passed on.
  const { PATH, HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = process.env;
  const env = { PATH, HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_PROTOCOL: protocol };
  const child = spawn('git', ['upload-pack', path], { env });
  const succeeded = new Promise<boolean>((resolve) => {
    child.once('close', (code) => {
      resolve(code === 0);
    });
  });
  await once(child, 'spawn').catch((error: unknown) => {
    throw new GitError(`a local repository needs git on the PATH: ${(error as Error).message}`);
  });
  return {
    input: child.stdin,
    output: child.stdout,
    errors: child.stderr,
    succeeded,
    close: () => child.kill(),
  };
}
