import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startProcess } from '../../../lab/process.js';
import { processesWith } from './process-table.js';
import { testDirectory } from './test-directory.js';

const FOREVER = 'setInterval(() => {}, 1000)';
const EVENTUALLY = { timeout: 30_000 };

/** Runs a script with a new directory as its argument, by which it and its children can be found. */
async function startNode(script: string) {
  const dir = await testDirectory();
  const child = startProcess(process.execPath, ['--import', 'tsx', '--eval', script, dir], {
    logFile: join(dir, 'log'),
  });
  onTestFinished(async () => void (await child.kill()));
  const printed = (text: string) => child.waitUntil(() => child.output().includes(text));
  return { child, printed, others: () => processesWith(`${FOREVER} ${dir}`) };
}

describe('a child process', () => {
  it('has the pid, output and exit code of the program itself', async () => {
    const { child } = await startNode(
      'console.log("pid " + process.pid); console.error("oops"); process.exitCode = 3',
    );

    expect(await child.exited).toEqual({ code: 3, signal: null });
    expect(child.output()).toBe(`pid ${child.pid}\noops\n`);
    expect(child.isRunning()).toBe(false);
  });

  it('may shut down cleanly when stopped', async () => {
    const { child, printed } = await startNode(
      `process.on('SIGTERM', () => process.exit(7)); console.log('up'); ${FOREVER}`,
    );
    await printed('up');
    expect(await child.stop(60_000)).toEqual({ code: 7, signal: null });
  });

  it('is killed if it ignores the stop', async () => {
    const { child, printed } = await startNode(
      `process.on('SIGTERM', () => {}); console.log('up'); ${FOREVER}`,
    );
    await printed('up');
    expect(await child.stop(10)).toEqual({ code: null, signal: 'SIGKILL' });
  });

  it('takes its own children with it', async () => {
    const { child, others } = await startNode(
      `require('node:child_process').spawn(process.execPath, ['--eval', '${FOREVER}', process.argv[1]])`,
    );
    await expect.poll(others, EVENTUALLY).toHaveLength(1);
    await child.kill();
    await expect.poll(others, EVENTUALLY).toEqual([]);
  });

  it.each(['SIGINT', 'SIGTERM', 'SIGKILL'] as const)('dies when %s ends its parent', async (signal) => {
    const { child, printed, others } = await startNode(`
      import('${new URL('../../../lab/process.ts', import.meta.url)}').then(({ startProcess }) => {
        const dir = process.argv[1];
        startProcess(process.execPath, ['--eval', '${FOREVER}', dir], { logFile: dir + '/inner.log' });
        console.log('up');
      })`);
    await printed('up');
    expect(await others()).not.toEqual([]);

    process.kill(child.pid, signal);
    await expect.poll(others, EVENTUALLY).toEqual([]);
  });

  it('quotes its log when it exits before it is ready', async () => {
    const { printed } = await startNode('console.error("bad flag"); process.exitCode = 1');
    await expect(printed('never')).rejects.toThrow(/exited \(1\).*\nbad flag/);
  });

  it('gives up waiting at the timeout', async () => {
    const { child } = await startNode(FOREVER);
    await expect(child.waitUntil(() => false, 0)).rejects.toThrow('was not ready');
  });

  it('names a program that does not exist', async () => {
    const dir = await testDirectory();
    const child = startProcess(join(dir, 'absent'), [], { logFile: join(dir, 'log') });
    await expect(child.waitUntil(() => false)).rejects.toThrow(/^absent exited \(12[67]\)/);
  });
});
