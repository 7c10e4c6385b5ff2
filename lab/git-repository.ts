import { mkdir, rm, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';
import { runCommand } from './command.js';

/** Content by path. `null` deletes a file or a folder. */
export type FileChanges = Record<string, string | Buffer | null>;

export interface WorkingCopy {
  workDir: string;
  /** Makes the changes, commits all that differs in `workDir`, pushes to `main` and resolves to the SHA. */
  commit: (files: FileChanges, message: string) => Promise<string>;
  /** Runs git in `workDir` and resolves to its trimmed output. Rejects if git fails. */
  git: (...args: string[]) => Promise<string>;
}

/** Inherits only PATH: the user's configuration, ignore rules, proxy and `GIT_DIR` must not reach the lab. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_AUTHOR_NAME: 'gitweir lab',
    GIT_AUTHOR_EMAIL: 'lab@gitweir.invalid',
    GIT_COMMITTER_NAME: 'gitweir lab',
    GIT_COMMITTER_EMAIL: 'lab@gitweir.invalid',
  };
}

/** Creates an empty bare repository, and a working copy whose `origin` reaches it through the file system. */
export async function initRepository(bareDir: string, workDir: string): Promise<WorkingCopy> {
  async function git(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await runCommand('git', args, { cwd: workDir, env: gitEnvironment() });
    if (code !== 0) throw new Error(`git ${args.join(' ')} failed: ${(stderr || stdout).trim()}`);
    return stdout.trim();
  }

  async function commit(files: FileChanges, message: string): Promise<string> {
    for (const [path, content] of Object.entries(files)) await changeFile(join(workDir, path), content);
    await git('add', '--all');
    await git('commit', '--quiet', '--allow-empty', '--message', message);
    await git('push', '--quiet', 'origin', 'HEAD:refs/heads/main');
    return git('rev-parse', 'HEAD');
  }

  await mkdir(workDir);
  await git('init', '--quiet', '--initial-branch=main', '--bare', bareDir);
  await git('init', '--quiet', '--initial-branch=main');
  await git('remote', 'add', 'origin', bareDir);
  return { workDir, commit, git };
}

async function changeFile(path: string, content: string | Buffer | null): Promise<void> {
  if (content === null) {
    await rm(path, { recursive: true, force: true });
    return;
  }
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
}
