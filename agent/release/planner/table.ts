import type { Revision } from '../../../schemas/types/release.js';
import { dealNewPods, remainingStablePods } from '../../spread/deal.js';
import { placementOf } from '../../spread/placement.js';
import { type Shares, sharesOf } from '../../spread/shares.js';
import { sum } from '../amount.js';
import { type Cell, type CellKey, sameKey } from './cell.js';

/** One entry of the revision × subset table. `cell.name` is empty until its ReplicaSet exists. */
export interface Row {
  cell: Cell;
  wanted: number;
}

/** How much of a new revision the gates let run. */
export interface Allowance {
  target: Revision;
  pods: number;
  /** Not even surge may add to `pods`. */
  capped: boolean;
}

export interface Layout {
  replicas: number;
  stable: Revision;
  allowance?: Allowance;
  /** Of several cells with one key, the first is kept and the others are drained. */
  cells: Cell[];
}

/** Says how many pods every cell should have. The wanted counts add up to the replica count. */
export function layOut({ replicas, stable, allowance, cells }: Layout): Row[] {
  const rows: Row[] = cells.map((cell) => ({ cell, wanted: 0 }));
  const stableShares = sharesOf(stable.subsets, replicas);
  if (!allowance) {
    want(rows, stable, stableShares);
    return rows;
  }
  const newShares = sharesOf(allowance.target.subsets, replicas);
  const newPods = placeNewPods(allowance, newShares, cells);
  want(rows, stable, remainingStablePods(stableShares, newShares, newPods));
  want(rows, allowance.target, newPods);
  return rows;
}

/** Every cell has exactly the pods that it should have. */
export function isExact(rows: Row[]): boolean {
  return rows.every(({ cell, wanted }) => cell.observed && cell.size === wanted && cell.pods === wanted);
}

function placeNewPods({ target, pods, capped }: Allowance, shares: Shares, cells: Cell[]): Shares {
  const running: Shares = new Map();
  for (const subset of shares.keys()) {
    const key = keyFor(target, subset);
    running.set(subset, cells.find((cell) => sameKey(cell, key))?.size ?? 0);
  }
  const dealt = dealNewPods(shares, pods, running);
  if (!capped) return dealt;

  // A misplaced new pod uses up the allowance that its own replacement needs. A stable pod relieves it first.
  const staying: Shares = new Map(
    [...dealt].map(([name, count]) => [name, Math.min(count, running.get(name) ?? 0)]),
  );
  const existing = sum(cells, (cell) => (cell.revision === target.id ? cell.size : 0));
  return existing > sum(staying.values(), Number) ? staying : dealt;
}

function want(rows: Row[], revision: Revision, counts: Shares): void {
  for (const [subset, wanted] of counts) {
    const key = keyFor(revision, subset);
    const row = rows.find(({ cell }) => sameKey(cell, key));
    if (row) row.wanted = wanted;
    else if (wanted > 0) rows.push({ cell: unbuilt(key), wanted });
  }
}

function keyFor(revision: Revision, subset: string): CellKey {
  const declared = revision.subsets.find(({ name }) => name === subset);
  return { revision: revision.id, subset, placement: declared ? placementOf(declared) : '' };
}

function unbuilt(key: CellKey): Cell {
  return { ...key, name: '', size: 0, pods: 0, ready: 0, available: 0, observed: true };
}
