import { access, constants, stat } from 'node:fs/promises';
import { basename, delimiter, isAbsolute, join, resolve } from 'node:path';

export interface Program {
  path: string;
  verb: 'build' | 'kustomize';
}

/** GITWEIR_KUSTOMIZE, else kustomize on PATH, else the kustomize that is part of kubectl. */
export async function findProgram(env: NodeJS.ProcessEnv): Promise<Program | { missing: string }> {
  const chosen = env.GITWEIR_KUSTOMIZE;
  // A relative entry could find a program in the very checkout that is being read.
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const placesOf = (name: string): string[] =>
    name === basename(name) ? folders.map((folder) => join(folder, name)) : [resolve(name)];
  for (const path of (chosen ? [chosen] : ['kustomize', 'kubectl']).flatMap(placesOf)) {
    if (await isExecutable(path))
      return { path, verb: basename(path).startsWith('kubectl') ? 'kustomize' : 'build' };
  }
  return {
    missing: chosen
      ? `GITWEIR_KUSTOMIZE names ${chosen}, which is not a program`
      : 'neither kustomize nor kubectl is on PATH; install one, or set GITWEIR_KUSTOMIZE',
  };
}

async function isExecutable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}
