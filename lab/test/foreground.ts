import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { CommandLine } from '../traffic/network.js';

/** Runs a command on this terminal, and tells whether it succeeded. Rejects if this process was told to stop. */
export async function runInForeground([command, args]: CommandLine): Promise<boolean> {
  const child = spawn(command, args, { stdio: 'inherit' });
  const received: NodeJS.Signals[] = [];
  function passOn(signal: NodeJS.Signals): void {
    received.push(signal);
    child.kill(signal);
  }
  process.on('SIGINT', passOn).on('SIGTERM', passOn);
  try {
    await once(child, 'exit');
  } finally {
    process.off('SIGINT', passOn).off('SIGTERM', passOn);
  }
  if (received[0]) throw new Error(`stopped by ${received[0]}`);
  return child.exitCode === 0;
}
