import { sum } from '../amount.js';

/** Where a pod belongs: one revision in one subset, as that subset is written now. */
export interface CellKey {
  revision: string;
  subset: string;
  /** A hash of the subset's affinity, tolerations and patch, so that an edited subset makes a new cell. */
  placement: string;
  /** A cell of an extra-workload canary. It is never promoted, and the Deployment does not own it. */
  extra: boolean;
}

/** One ReplicaSet, as the planner sees it. The counts may lag behind `size` until it is `observed`. */
export interface Cell extends CellKey {
  name: string;
  /** The `pod-template-hash` of its pods. */
  hash: string;
  size: number;
  pods: number;
  ready: number;
  available: number;
  /** The ReplicaSet controller has seen the current size. */
  observed: boolean;
  /** Why it cannot create its pods. */
  failure?: string;
  pending?: number;
  /** Oldest first. */
  unschedulable?: Unschedulable[];
  /** The mark of the restart that made it. */
  restartedAt?: string;
  /** A restart is replacing its pods. */
  outdated?: boolean;
}

export interface Unschedulable {
  since: number;
  /** In the scheduler's words. */
  reason: string;
}

/** Whether the pods that belong at `key` may be this cell's. */
export function holdsKey(cell: Cell, key: CellKey): boolean {
  return (
    !cell.outdated &&
    cell.revision === key.revision &&
    cell.placement === key.placement &&
    cell.extra === key.extra
  );
}

/** Its last resize has played out. Resizing earlier could spend the same budget twice. */
export function isSettled(cell: Cell): boolean {
  return cell.observed && (cell.pods === cell.size || (cell.failure !== undefined && cell.pods < cell.size));
}

/** The most pods that the cell can have right now. */
export function footprint(cell: Cell): number {
  return Math.max(cell.size, cell.pods);
}

/**
 * The pods that are sure to be available at `size`. A ReplicaSet removes unready pods first, but among ready
 * ones it may well pick an available pod over one that is still within `minReadySeconds`.
 */
export function availableAt(cell: Cell, size: number): number {
  return Math.max(0, cell.available - Math.max(0, cell.ready - size));
}

export function availableIn(cells: Cell[], revision: string): number {
  return sum(cells, (cell) => (cell.revision === revision ? availableAt(cell, cell.size) : 0));
}

/** All cells of a revision share one `pod-template-hash`, which an adopted ReplicaSet brings with it. */
export function hashOf(revision: string, cells: Cell[]): string {
  return cells.find((cell) => cell.revision === revision && cell.hash !== '')?.hash ?? revision;
}
