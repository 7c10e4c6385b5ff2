import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Duplex } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ProcessOptions {
  /** Standard output and standard error are appended here. */
  logFile: string;
  cwd?: string;
  /** The whole environment. Default: this process's. */
  env?: NodeJS.ProcessEnv;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface RunningProcess {
  pid: number;
  logFile: string;
  exited: Promise<Exit>;
  isRunning: () => boolean;
  output: () => string;
  /** An error that names the program and quotes the end of its log. */
  failure: (problem: string) => Error;
  /** Polls until `check` gives true; a throw means "not yet". Rejects as soon as the process has exited. */
  waitUntil: (check: () => boolean | Promise<boolean>, timeoutMs?: number) => Promise<void>;
  /** SIGTERM, then SIGKILL once the grace period is over. */
  stop: (graceMs?: number) => Promise<Exit>;
  /** SIGKILL. */
  kill: () => Promise<Exit>;
}

// No handler runs on SIGKILL, so each program gets a process group of its own with a subshell in it. That waits
// for the end of descriptor 3, which this process holds, and then kills the group. `exec` keeps the pid true.
const LIFELINE = `(trap '' TERM INT HUP; read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&-`;
const POLL_MS = 100;
const QUOTED_LINES = 15;

/** Starts a program that, with its descendants, cannot outlive this process. */
export function startProcess(command: string, args: string[], options: ProcessOptions): RunningProcess {
  const { logFile, cwd, env } = options;
  const log = openSync(logFile, 'a');
  const child = spawn('/bin/sh', ['-c', LIFELINE, 'lifeline', command, ...args], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', log, log, 'pipe'],
  });
  closeSync(log);
  if (child.pid === undefined) {
    child.once('error', () => undefined);
    throw new Error(`cannot start ${command} in ${cwd ?? process.cwd()}`);
  }

  // Ending only our half lets `close` wait for the subshell's death, and so for the whole group's.
  const lifeline = child.stdio[3] as Duplex;
  lifeline.on('error', () => undefined).resume();
  child.once('exit', () => lifeline.end());
  const exited = new Promise<Exit>((resolve) => {
    child.once('close', (code, signal) => {
      resolve({ code, signal });
    });
  });

  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  const output = (): string => readFileSync(logFile, 'utf8');

  function failure(problem: string): Error {
    const tail = output().trimEnd().split('\n').slice(-QUOTED_LINES).join('\n');
    return new Error(`${basename(command)} ${problem}. Its log ends:\n${tail}`);
  }

  async function waitUntil(check: () => boolean | Promise<boolean>, timeoutMs = 120_000): Promise<void> {
    const deadline = Date.now() + timeoutMs;
    while (!(await passes(check))) {
      if (!isRunning()) throw failure(`exited (${String(child.exitCode ?? child.signalCode)})`);
      if (Date.now() > deadline) throw failure(`was not ready after ${timeoutMs / 1000} s`);
      await sleep(POLL_MS);
    }
  }

  function kill(): Promise<Exit> {
    child.kill('SIGKILL');
    return exited;
  }

  function stop(graceMs = 5_000): Promise<Exit> {
    child.kill('SIGTERM');
    const timer = setTimeout(() => void kill(), graceMs);
    return exited.finally(() => {
      clearTimeout(timer);
    });
  }

  return { pid: child.pid, logFile, exited, isRunning, output, failure, waitUntil, stop, kill };
}

async function passes(check: () => boolean | Promise<boolean>): Promise<boolean> {
  try {
    return await check();
  } catch {
    return false;
  }
}
