import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';

/** Repeats a check until it stops throwing. The limit only ends a test that has failed. */
export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 200 });
}

/** Leaves time for something that must not happen. Waiting too briefly could only hide a fault, never make one. */
export function aWhile() {
  return sleep(1500);
}
