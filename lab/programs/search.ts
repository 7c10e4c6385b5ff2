import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';

export function pathFolders(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? '').split(delimiter).filter(Boolean);
}

export function findExecutable(name: string, folders: string[]): string | undefined {
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

/** All of the programs, or nothing. A folder that holds them all wins, since its versions belong together. */
export function findAll<Name extends string>(
  names: readonly Name[],
  folders: string[],
): Record<Name, string> | undefined {
  const holdAll = (candidates: string[]): boolean => names.every((name) => findExecutable(name, candidates));
  const source = [...folders.map((folder) => [folder]), folders].find(holdAll);
  if (!source) return undefined;
  return Object.fromEntries(names.map((name) => [name, findExecutable(name, source)])) as Record<
    Name,
    string
  >;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
