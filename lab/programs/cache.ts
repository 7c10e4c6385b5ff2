import { mkdir, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { createScratchDirectory } from '../scratch-directory.js';

export function cacheFolder(env: NodeJS.ProcessEnv): string {
  if (env.GITWEIR_LAB_CACHE) return resolve(env.GITWEIR_LAB_CACHE);
  return resolve(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'gitweir', 'lab');
}

/**
 * Lets `install` fill a private folder, then makes `entry` a link to it. So nobody sees half an install, two at
 * once need no lock (the first link wins), and a conda environment never moves, which it would not survive.
 */
export async function fillCacheEntry(
  entry: string,
  install: (folder: string) => Promise<void>,
  isComplete: (folder: string) => boolean,
): Promise<void> {
  await mkdir(dirname(entry), { recursive: true });
  const scratch = await createScratchDirectory(basename(entry), dirname(entry));
  let published = false;
  try {
    await install(scratch.path);
    if (!isComplete(scratch.path)) throw new Error('the install ended without all of the programs');
    published = await link(scratch.path, entry);
    if (!published && !isComplete(entry)) {
      await rm(entry, { recursive: true, force: true });
      published = await link(scratch.path, entry);
    }
  } finally {
    await (published ? scratch.keep() : scratch.remove());
  }
}

async function link(folder: string, entry: string): Promise<boolean> {
  try {
    await symlink(basename(folder), entry);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}
