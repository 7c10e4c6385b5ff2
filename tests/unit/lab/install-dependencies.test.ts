import { mkdir, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { runCommand } from '../../../lab/command.js';
import { testDirectory, writeScripts } from './test-directory.js';

const SCRIPT = fileURLToPath(new URL('../../../lab/install-dependencies.js', import.meta.url));

/** Runs the script over files of the given modification times, with an npm that fails with code 5. */
async function runWith(times: Record<string, number>) {
  const cwd = await testDirectory();
  for (const [file, time] of Object.entries(times)) {
    await mkdir(dirname(join(cwd, file)), { recursive: true });
    await writeFile(join(cwd, file), '{}');
    await utimes(join(cwd, file), time, time);
  }
  const PATH = await writeScripts(join(cwd, 'bin'), ['npm'], 'echo "$1"; exit 5');
  return runCommand(process.execPath, [SCRIPT], { cwd, env: { PATH } });
}

describe('installing the dependencies', () => {
  it('runs npm ci in a fresh clone, and passes its failure on', async () => {
    expect(await runWith({ 'package-lock.json': 20 })).toMatchObject({ stdout: 'ci\n', code: 5 });
  });

  it('runs it again after the lockfile changed', async () => {
    expect(await runWith({ 'package-lock.json': 20, 'node_modules/.package-lock.json': 10 })).toMatchObject({
      stdout: 'ci\n',
    });
  });

  it('leaves a current install alone', async () => {
    expect(await runWith({ 'package-lock.json': 20, 'node_modules/.package-lock.json': 30 })).toMatchObject({
      stdout: '',
      code: 0,
    });
  });
});
