import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** The manifests of a folder under `examples/`, by path. */
export async function readExample(name: string): Promise<Record<string, string>> {
  const folder = join(import.meta.dirname, '..', 'examples', name);
  const files: Record<string, string> = {};
  for (const file of await readdir(folder, { recursive: true })) {
    if (file.endsWith('.yaml')) files[file] = await readFile(join(folder, file), 'utf8');
  }
  return files;
}
