import type { Command } from 'commander';
import { vi } from 'vitest';

/** Runs a command in this process, and gives back what it printed. */
export async function runCommand(command: Command, ...args: string[]) {
  const printed = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).map((stream) =>
    vi.spyOn(process[stream], 'write').mockImplementation((text) => {
      printed[stream] += text;
      return true;
    }),
  );
  try {
    await command.exitOverride().parseAsync(args, { from: 'user' });
    return { ...printed, exitCode: process.exitCode ?? 0 };
  } finally {
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}
