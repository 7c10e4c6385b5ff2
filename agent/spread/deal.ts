import { sum } from '../release/amount.js';
import type { Shares } from './shares.js';

/**
 * Deals `count` new pods to subsets in one fixed, proportional order. Pods that already run keep their seats,
 * so neither a later step nor scaling moves one.
 */
export function dealNewPods(shares: Shares, count: number, running: Shares): Shares {
  const seats = [...shares].flatMap(([subset, share]) =>
    Array.from({ length: share }, (_, index) => ({
      subset,
      taken: index < (running.get(subset) ?? 0),
      // The seat's midpoint within its subset: Sainte-Laguë's order.
      position: (2 * index + 1) / (2 * share),
    })),
  );
  seats.sort((left, right) => Number(right.taken) - Number(left.taken) || left.position - right.position);

  const dealt: Shares = new Map([...shares.keys()].map((subset) => [subset, 0]));
  for (const { subset } of seats.slice(0, count)) dealt.set(subset, (dealt.get(subset) ?? 0) + 1);
  return dealt;
}

/**
 * The stable pods that are left once the new ones have taken their seats. A new pod displaces a stable one in
 * its own subset, unless the two revisions have different subsets.
 */
export function remainingStablePods(stableShares: Shares, newShares: Shares, newPods: Shares): Shares {
  const left: Shares = new Map();
  for (const [subset, share] of stableShares)
    left.set(subset, Math.max(0, share - (newPods.get(subset) ?? 0)));

  const crowding = ([subset, pods]: [string, number]): number =>
    pods + (newPods.get(subset) ?? 0) - (newShares.get(subset) ?? 0);
  const wanted = sum(stableShares.values(), Number) - sum(newPods.values(), Number);
  for (let total = sum(left.values(), Number); total > wanted; total -= 1) {
    const [subset, pods] = [...left]
      .filter(([, candidates]) => candidates > 0)
      .reduce((most, entry) => (crowding(entry) >= crowding(most) ? entry : most));
    left.set(subset, pods - 1);
  }
  return left;
}
