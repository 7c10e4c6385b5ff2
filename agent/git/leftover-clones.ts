import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** With the time of its start, since in a container every run of the agent has the same process id. */
export const CLONE_PREFIX = `gitweir-clone-${process.pid}-${Math.round(performance.timeOrigin)}-`;

/** Removes the clones of agents that were killed. One that is taken from a living agent is only made again. */
export async function removeLeftoverClones(parent: string): Promise<void> {
  for (const name of await readdir(parent).catch(() => [])) {
    const owner = Number(/^gitweir-clone-(\d+)-\d+-\w{6}$/.exec(name)?.[1]);
    if (!owner || name.startsWith(CLONE_PREFIX) || (owner !== process.pid && isRunning(owner))) continue;
    // It may be another user's.
    await rm(join(parent, name), { recursive: true, force: true }).catch(() => undefined);
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
