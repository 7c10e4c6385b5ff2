import { runInNewContext } from 'node:vm';

export class OutOfTime extends Error {
  override readonly name = 'OutOfTime';
}

/**
 * Cuts synchronous work short, which no timer can. It stops anywhere, without running `finally` blocks, so it
 * must not be building anything that outlives it.
 */
export function withinTime<Result>(limitMs: number, work: () => Result): Result {
  try {
    return runInNewContext('work()', { work }, { timeout: Math.ceil(limitMs) }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new OutOfTime('its manifests take too long to read');
  }
}
