import type { Step } from '../../schemas/types/release.js';
import { type Amount, countOf } from './amount.js';

/** New pods at step `index` (from 1). A step never has fewer than one before it. */
export function stepSize(steps: readonly Step[], index: number, replicas: number): number {
  return Math.max(0, ...steps.slice(0, index).map((step) => sizeAlone(step.replicas, replicas)));
}

function sizeAlone(amount: Amount, replicas: number): number {
  const keepsOneStablePod = typeof amount === 'string' && amount !== '100%' && replicas > 1;
  return Math.min(countOf(amount, replicas, Math.ceil), keepsOneStablePod ? replicas - 1 : replicas);
}
