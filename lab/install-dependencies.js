// Runs before anything is installed, so this is plain JavaScript with no dependency.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modified = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// npm writes this copy of the lockfile last, so an interrupted install has none.
if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  console.error('Installing the dependencies with npm ci');
  const { status, error } = spawnSync('npm', ['ci', '--include=dev'], { stdio: 'inherit' });
  if (error) console.error(`Cannot run npm: ${error.message}`);
  process.exitCode = status ?? 1;
}
