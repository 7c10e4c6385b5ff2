import { rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { startProcess } from '../process.js';
import { PROGRAMS, type ProgramName } from './catalog.js';
import { findExecutable, pathFolders } from './search.js';

export function findConda(env: NodeJS.ProcessEnv): string | undefined {
  return ['micromamba', 'mamba', 'conda'].map((name) => findExecutable(name, pathFolders(env))).find(Boolean);
}

export function condaPackages(names: readonly ProgramName[]): string[] {
  return [...new Set(names.map((name) => PROGRAMS[name].condaPackage))];
}

/** Leaves the packages' programs in `folder/bin`. */
export async function installWithConda(
  conda: string,
  packages: string[],
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  // A package cache of its own keeps this install clear of the user's, and of another one running beside it.
  const downloads = join(folder, 'downloads');
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const installer = startProcess(
    conda,
    ['create', '--yes', '--prefix', join(folder, 'env'), ...channel, ...packages],
    {
      logFile: join(folder, 'install.log'),
      env: { ...env, CONDA_PKGS_DIRS: downloads },
    },
  );
  const { code } = await installer.exited;
  if (code !== 0) throw installer.failure('failed');
  await rm(downloads, { recursive: true, force: true });
  await symlink(join('env', 'bin'), join(folder, 'bin'));
}
