import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { WorkQueue } from '../../../agent/kube/work-queue.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const elapse = (ms = 0) => vi.advanceTimersByTimeAsync(ms);

/** A queue whose passes last until the test ends them. */
function setUp({ workers = 2, start = true } = {}) {
  const passes = [];
  const errors = [];
  const queue = new WorkQueue(
    (key) => new Promise((resolve, reject) => passes.push({ key, resolve, reject })),
    { workers, onError: (key, error) => errors.push([key, error]) },
  );
  if (start) queue.start();
  return {
    queue,
    errors,
    keys: () => passes.map(({ key }) => key).join(''),
    async add(keys: string) {
      for (const key of keys) queue.add(key);
      await elapse();
    },
    async finish(delayMs?: number) {
      passes.at(-1).resolve(delayMs);
      await elapse();
    },
    async fail(error = new Error('failed')) {
      passes.at(-1).reject(error);
      await elapse();
    },
  };
}

describe('the work queue', () => {
  it('runs nothing before it starts, merges duplicates and keeps to its workers', async () => {
    const { queue, add, keys, finish } = setUp({ start: false });
    await add('abac');
    expect(keys()).toBe('');
    queue.start();
    expect(keys()).toBe('ab');
    await finish();
    await finish();
    expect(keys()).toBe('abc');
  });

  it('runs a key added during its pass once more, afterwards', async () => {
    const { add, keys, finish } = setUp();
    await add('a');
    await add('aa');
    expect(keys()).toBe('a');
    await finish();
    await finish();
    expect(keys()).toBe('aa');
  });

  it('settles run() with the first pass that starts after it', async () => {
    const { queue, add, finish, fail, errors } = setUp();
    const error = new Error('second pass');
    await add('a');
    const outcome = queue.run('a').catch((reason) => reason);
    await finish();
    await fail(error);
    expect(await outcome).toBe(error);
    expect(errors).toEqual([['a', error]]);
  });

  it('doubles the wait after each failure up to 30 seconds, and starts over after a success', async () => {
    const { add, keys, finish, fail } = setUp();
    async function expectRetryAfter(ms: number) {
      const before = keys();
      await fail();
      await elapse(ms - 1);
      expect(keys()).toBe(before);
      await elapse(1);
      expect(keys()).toBe(`${before}a`);
    }
    await add('a');
    for (let failures = 0; failures < 12; failures++)
      await expectRetryAfter(Math.min(30_000, 50 << failures));
    await finish();
    await add('a');
    await expectRetryAfter(50);
  });

  it('runs a key that is backing off at once when it is added', async () => {
    const { add, keys, fail } = setUp();
    await add('a');
    await fail();
    await add('a');
    expect(keys()).toBe('aa');
  });

  it('keeps only the latest wake-up', async () => {
    const { add, keys, finish } = setUp();
    await add('a');
    await finish(100);
    await add('a');
    await finish(500);
    await elapse(499);
    expect(keys()).toBe('aa');
    await elapse(1);
    expect(keys()).toBe('aaa');
  });

  it('waits out a delay longer than a timer can hold', async () => {
    const { add, keys, finish } = setUp();
    await add('a');
    await finish(2 ** 33);
    await elapse(2 ** 33 - 1);
    expect(keys()).toBe('a');
    await elapse(1);
    expect(keys()).toBe('aa');
  });

  it('stops after the running pass, rejects what waits and leaves no timer', async () => {
    const { queue, keys, finish } = setUp({ workers: 1 });
    const outcomes = Promise.allSettled([queue.run('a'), queue.run('b')]);
    await elapse();
    let stopped = false;
    void queue.stop().then(() => (stopped = true));
    await elapse();
    expect(stopped).toBe(false);
    await finish(1000);
    expect([stopped, keys(), vi.getTimerCount()]).toEqual([true, 'a', 0]);
    expect(await outcomes).toMatchObject([{ status: 'fulfilled' }, { status: 'rejected' }]);
    await expect(queue.run('c')).rejects.toThrow('stopped');
  });
});
