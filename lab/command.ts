import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';

export interface CommandResult {
  code: number;
  stdout: string;
  stderr: string;
}

export interface CommandOptions {
  cwd?: string;
  /** The whole environment. Default: this process's. */
  env?: NodeJS.ProcessEnv;
  stdin?: string;
}

/** Runs a short command to its end. Rejects only if it cannot start or a signal ends it. */
export async function runCommand(
  command: string,
  args: string[],
  { cwd, env, stdin }: CommandOptions = {},
): Promise<CommandResult> {
  const child = spawn(command, args, { cwd, env });
  const exited = new Promise<number>((resolve, reject) => {
    child.once('error', reject).once('close', (code, signal) => {
      if (code === null) reject(new Error(`${command} was ended by ${String(signal)}`));
      else resolve(code);
    });
  });
  // A command may exit without reading its input; its exit code tells the story.
  child.stdin.on('error', () => undefined).end(stdin);
  const [code, stdout, stderr] = await Promise.all([exited, text(child.stdout), text(child.stderr)]);
  return { code, stdout, stderr };
}
