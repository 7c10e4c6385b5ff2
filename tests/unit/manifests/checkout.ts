import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { testDirectory } from '../lab/test-directory.js';
import { contentOf, type Files } from './repository.js';

/** A folder with these files, for the current test. */
export async function checkout(files: Files) {
  const dir = await testDirectory();
  for (const [path, file] of Object.entries(files)) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), contentOf(file));
  }
  return dir;
}
