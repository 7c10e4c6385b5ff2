import { ForgeError } from './forge.js';

/** One item's trouble holds up no other, and the first is thrown at the end. An outage or a rate limit ends it. */
export async function attemptEach<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
  const failures: unknown[] = [];
  for (const item of items) {
    await work(item).catch((error: unknown) => {
      if (error instanceof ForgeError && (error.status === 0 || error.retryAt !== undefined)) throw error;
      failures.push(error);
    });
  }
  if (failures.length > 0) throw failures[0];
}
