import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { runCommand } from '../../../lab/command.js';

/** The command lines of the live processes that contain `marker`. A zombie has none. */
export async function processesWith(marker: string) {
  const commandLines = existsSync('/proc/self') ? readProc() : await readPs();
  return commandLines.filter((line) => line.includes(marker));
}

// Small Linux images have no ps.
function readProc() {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .map((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
      } catch {
        return '';
      }
    });
}

async function readPs() {
  return (await runCommand('ps', ['-axww', '-o', 'command='])).stdout.split('\n');
}
