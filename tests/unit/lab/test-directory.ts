import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createScratchDirectory } from '../../../lab/scratch-directory.js';

/** An empty directory that lasts for the current test. */
export async function testDirectory() {
  const scratch = await createScratchDirectory('gitweir-test');
  onTestFinished(scratch.remove);
  return scratch.path;
}

export async function writeScripts(folder: string, names: readonly string[], body = '') {
  await mkdir(folder, { recursive: true });
  for (const name of names) await writeFile(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return folder;
}
