import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { messageOf, type Log } from '../log.js';
import { cacheFolder, fillCacheEntry } from './cache.js';
import { currentPlatform, PROGRAMS, RELEASE_HOSTS, type ProgramName, type ReleaseHosts } from './catalog.js';
import { condaPackages, findConda, installWithConda } from './conda.js';
import { downloadRelease } from './download.js';
import { findAll, findExecutable, pathFolders } from './search.js';

export interface ProvideOptions {
  log: Log;
  env?: NodeJS.ProcessEnv;
  platform?: string;
  hosts?: ReleaseHosts;
}

type Settings = Required<ProvideOptions>;

/** The path of each program, all from one source: GITWEIR_LAB_BIN, PATH, conda-forge or the makers' releases. */
export async function providePrograms<Name extends ProgramName>(
  names: readonly Name[],
  { log, env = process.env, platform = currentPlatform(), hosts = RELEASE_HOSTS }: ProvideOptions,
): Promise<Record<Name, string>> {
  if (env.GITWEIR_LAB_BIN) return takeFrom(env.GITWEIR_LAB_BIN, names, log);

  const onPath = findAll(names, pathFolders(env));
  if (onPath) {
    log(`using ${names.join(', ')} from PATH`);
    return onPath;
  }

  const entry = join(cacheFolder(env), cacheKey(names, platform));
  await installIfMissing(names, entry, { log, env, platform, hosts });
  return takeFrom(join(entry, 'bin'), names, log);
}

function takeFrom<Name extends string>(
  folder: string,
  names: readonly Name[],
  log: Log,
): Record<Name, string> {
  const programs = findAll(names, [folder]);
  if (!programs) {
    throw new Error(`${folder} lacks ${names.filter((name) => !findExecutable(name, [folder])).join(', ')}`);
  }
  log(`using the programs in ${folder}`);
  return programs;
}

/** Changes with any pinned version. */
function cacheKey(names: readonly ProgramName[], platform: string): string {
  const pins = names
    .toSorted()
    .map((name) => [PROGRAMS[name].condaPackage, PROGRAMS[name].release(platform, RELEASE_HOSTS).url]);
  return `${platform}-${createHash('sha256').update(JSON.stringify(pins)).digest('hex').slice(0, 10)}`;
}

async function installIfMissing(
  names: readonly ProgramName[],
  entry: string,
  settings: Settings,
): Promise<void> {
  const { log, env } = settings;
  const isComplete = (folder: string): boolean => findAll(names, [join(folder, 'bin')]) !== undefined;
  if (isComplete(entry)) return;

  const conda = findConda(env);
  if (conda) {
    const packages = condaPackages(names);
    log(`installing ${packages.join(', ')} from conda-forge with ${conda} (once)`);
    try {
      await fillCacheEntry(entry, (folder) => installWithConda(conda, packages, folder, env), isComplete);
      return;
    } catch (error) {
      log(`${messageOf(error)}\nTrying the makers' releases instead.`);
    }
  }
  await fillCacheEntry(entry, (folder) => downloadAll(names, folder, settings), isComplete);
}

async function downloadAll(names: readonly ProgramName[], folder: string, settings: Settings): Promise<void> {
  const { log, platform, hosts } = settings;
  const unreleased = names.filter((name) => !PROGRAMS[name].platforms.includes(platform));
  if (unreleased.length > 0) {
    throw new Error(
      `there is no release to download for ${platform} of ${unreleased.join(', ')}. Install micromamba, ` +
        'set GITWEIR_LAB_BIN to a folder with the programs, or use Linux (on Windows: WSL).',
    );
  }
  for (const name of names) {
    const release = PROGRAMS[name].release(platform, hosts);
    log(`downloading ${release.url} (once)`);
    await downloadRelease(name, release, folder);
  }
}
