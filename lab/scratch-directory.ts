import { spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface ScratchDirectory {
  path: string;
  remove: () => Promise<void>;
  /** Lets the directory outlive this process after all. */
  keep: () => Promise<void>;
}

// Standard input ends when this process does. The second round outlasts programs that were still writing.
const SWEEPER = 'read -r _; rm -rf -- "$1"; sleep 1; rm -rf -- "$1"';

/** A private directory that is also removed if this process dies, even by SIGKILL. */
export async function createScratchDirectory(prefix: string, parent = tmpdir()): Promise<ScratchDirectory> {
  const path = await mkdtemp(join(parent, `${prefix}-`));
  const sweeper = spawn('/bin/sh', ['-c', SWEEPER, 'sweeper', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const sweeperGone = new Promise((resolve) => sweeper.once('exit', resolve).once('error', resolve));
  sweeper.unref();

  async function dismissSweeper(): Promise<void> {
    sweeper.ref();
    sweeper.kill('SIGKILL');
    await sweeperGone;
  }

  async function remove(): Promise<void> {
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
    await dismissSweeper();
  }

  return { path, remove, keep: dismissSweeper };
}
