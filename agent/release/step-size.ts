import type { Gate } from '../../schemas/types/release.js';
import { countOf } from './amount.js';

/** New pods at step `index` (from 1). A step never has fewer than one before it. */
export function stepSize({ steps, style = 'Partition' }: Gate, index: number, replicas: number): number {
  const sizes = steps.slice(0, index).map(({ replicas: amount }) => {
    const keepsOneStablePod =
      style === 'Partition' && typeof amount === 'string' && amount !== '100%' && replicas > 1;
    return Math.min(countOf(amount, replicas, Math.ceil), keepsOneStablePod ? replicas - 1 : replicas);
  });
  return Math.max(0, ...sizes);
}
