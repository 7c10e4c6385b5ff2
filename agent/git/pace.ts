import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** Long work that never waits for I/O would starve the poll, the watches and the Lease. */
export class Pace {
  #since = performance.now();

  async giveWay(): Promise<void> {
    if (performance.now() - this.#since < SLICE_MS) return;
    await setImmediate();
    this.#since = performance.now();
  }
}
