import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { runCommand } from '../command.js';
import { gitEnvironment, type FileChanges, type WorkingCopy } from '../git-repository.js';

export interface Checkout extends WorkingCopy {
  /**
   * Commits on top of what the remote has of `branch` (default: main), or of main if it has no such branch.
   * Takes in all that differs in `workDir`, pushes, and resolves to the SHA.
   */
  commit: (files: FileChanges, message: string, branch?: string) => Promise<string>;
  /** Moves the working copy to the remote's `branch` (default: main), and resolves to the SHA. */
  pull: (branch?: string) => Promise<string>;
}

/** A working copy in one person's name, of a remote that others push to as well. It is made on first use. */
export function checkoutOf(
  remote: string,
  workDir: string,
  { login, email }: { login: string; email: string },
): Checkout {
  const identity = {
    GIT_AUTHOR_NAME: login,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: login,
    GIT_COMMITTER_EMAIL: email,
  };
  let ready: Promise<void> | undefined;

  async function run(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await runCommand('git', args, {
      cwd: workDir,
      env: { ...gitEnvironment(), ...identity },
    });
    if (code !== 0) throw new Error(`git ${args.join(' ')} failed: ${(stderr || stdout).trim()}`);
    return stdout.trim();
  }

  async function initialise(): Promise<void> {
    await mkdir(workDir, { recursive: true });
    await run('init', '--quiet', '--initial-branch=main');
    await run('remote', 'add', 'origin', remote);
  }

  async function git(...args: string[]): Promise<string> {
    await (ready ??= initialise());
    return run(...args);
  }

  async function catchUp(branch: string): Promise<void> {
    await git('fetch', '--quiet', '--prune', 'origin');
    const known = (await git('branch', '--remotes', '--format=%(refname:lstrip=3)')).split('\n');
    const start = [branch, 'main'].find((name) => known.includes(name));
    if (start !== undefined) await git('checkout', '--quiet', '-B', branch, `origin/${start}`);
  }

  return {
    workDir,
    git,
    async pull(branch = 'main') {
      await catchUp(branch);
      return git('rev-parse', 'HEAD');
    },
    async commit(files, message, branch = 'main') {
      await catchUp(branch);
      for (const [path, content] of Object.entries(files)) await put(join(workDir, path), content);
      await git('add', '--all');
      await git('commit', '--quiet', '--allow-empty', '--message', message);
      await git('push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
      return git('rev-parse', 'HEAD');
    },
  };
}

async function put(path: string, content: FileChanges[string]): Promise<void> {
  if (content === null) return rm(path, { recursive: true, force: true });
  await mkdir(dirname(path), { recursive: true });
  return writeFile(path, content);
}
