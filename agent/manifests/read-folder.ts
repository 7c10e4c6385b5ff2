import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { SourceFile } from './declaration.js';
import { isManifestPath } from './manifest-path.js';

const symlinkAdvice = 'symbolic links are not followed; commit the file itself';

/** The manifest files of a checkout, as the agent would find them in its commit. */
export async function readFolder(dir: string): Promise<SourceFile[]> {
  const found = await stat(dir).catch(() => undefined);
  if (!found?.isDirectory()) throw new Error(`${dir} is not a folder`);
  return filesUnder(dir, '');
}

async function filesUnder(root: string, prefix: string): Promise<SourceFile[]> {
  const files: SourceFile[] = [];
  const entries = await readdir(join(root, prefix), { withFileTypes: true });
  for (const entry of entries.sort((left, right) => (left.name < right.name ? -1 : 1))) {
    const path = prefix + entry.name;
    if (entry.isDirectory()) {
      if (!entry.name.startsWith('.')) files.push(...(await filesUnder(root, `${path}/`)));
    } else if (isManifestPath(path) && entry.isSymbolicLink()) {
      files.push({ path, content: new Uint8Array(), unreadable: symlinkAdvice });
    } else if (isManifestPath(path) && entry.isFile()) {
      files.push({ path, content: await readFile(join(root, path)) });
    }
  }
  return files;
}
