import type { Subset } from '../../schemas/types/release.js';
import { countOf } from '../release/amount.js';

/** Stands for the pods of a workload without a spread, and for those beyond all quotas. */
export const NO_SUBSET = '';

/** Pod counts by subset name, in the spread's order. */
export type Shares = Map<string, number>;

/** Fills the subsets in order. `NO_SUBSET` is present only when pods are left over. */
export function sharesOf(subsets: readonly Subset[], replicas: number): Shares {
  const shares: Shares = new Map();
  let left = replicas;
  for (const { name, maxReplicas } of subsets) {
    const share =
      maxReplicas === undefined ? left : Math.min(left, countOf(maxReplicas, replicas, Math.ceil));
    shares.set(name, share);
    left -= share;
  }
  if (left > 0) shares.set(NO_SUBSET, left);
  return shares;
}
