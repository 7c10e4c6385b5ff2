import type { Fallback, Ledger, Subset } from '../../../schemas/types/release.js';
import { sum } from '../../release/amount.js';
import { type Cell, isSettled, type Unschedulable } from '../../release/planner/cell.js';
import type { Plan } from '../../release/planner/plan.js';
import type { Resize } from '../../release/planner/resize.js';
import type { Sizing } from '../../release/planner/sizing.js';
import { timeText } from '../../release/planner/stage.js';
import type { Row } from '../../release/planner/table.js';
import { placementOf } from '../placement.js';
import { type Apportioning, sharesOf } from '../shares.js';

export interface Clock {
  now: number;
  /** How long a pod may be unschedulable. */
  patienceMs: number;
}

const SHORTEST_BACKOFF_MS = 5_000;
const LONGEST_BACKOFF_MS = 120_000;
/** Kubernetes rounds a pod's times down to the second. */
const ROUNDING_MS = 1000;

/** The last subset has none after it to fall back on. */
export function subsetsThatMayFallBack({ stable, run }: Ledger): Subset[] {
  const all = [stable, run?.target].flatMap((revision) => revision?.subsets.slice(0, -1) ?? []);
  return all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index);
}

export function nextProbeAt(failures: number, { now, patienceMs }: Clock): string {
  const backoffMs = Math.max(SHORTEST_BACKOFF_MS, patienceMs) * 2 ** failures;
  return timeText(now + Math.min(backoffMs, Math.max(LONGEST_BACKOFF_MS, 4 * patienceMs)));
}

/** The larger of the two revisions', where they differ. */
export function shareOf(
  name: string,
  { stable, run }: Ledger,
  replicas: number,
  options: Apportioning,
): number {
  const shares = [stable, run?.target].map((revision) =>
    sharesOf(revision?.subsets ?? [], replicas, options),
  );
  return Math.max(...shares.map((each) => each.get(name) ?? 0));
}

/** Drops those that no longer keep a pod out, and has an edited subset tried at once. */
export function fallbacksInForce(
  ledger: Ledger,
  replicas: number,
  options: Apportioning,
  now: number,
): Fallback[] {
  const { fallbacks = [] } = ledger;
  const subsets = subsetsThatMayFallBack(ledger);
  return fallbacks.flatMap((fallback) => {
    const subset = subsets.find(({ name }) => name === fallback.subset);
    const others = { ...options, fallbacks: fallbacks.filter((other) => other !== fallback) };
    if (!subset || shareOf(subset.name, ledger, replicas, others) <= fallback.seats) return [];
    const placement = placementOf(subset);
    return placement === fallback.placement
      ? fallback
      : { ...fallback, placement, failures: 0, probeAt: timeText(now) };
  });
}

/** When the subset's patience with its oldest unschedulable pod ends. Infinity if it has none. */
export function dueAt(subset: Subset, rows: Row[], fallbacks: Fallback[], { patienceMs }: Clock): number {
  const known = fallbacks.find((fallback) => fallback.subset === subset.name);
  const stuck = rowsIn(subset, rows).flatMap(({ cell }) => unaccounted(cell, known));
  return stuck.reduce((oldest, { since }) => Math.min(oldest, since), Infinity) + ROUNDING_MS + patienceMs;
}

/** Takes a seat from the subset for each of its unschedulable pods. Undefined while its counts are in motion. */
export function fallBack(
  subset: Subset,
  share: number,
  { rows, ledger }: Plan,
  clock: Clock,
): Fallback | undefined {
  const own = rowsIn(subset, rows);
  if (!own.every(({ cell }) => isSettled(cell))) return undefined;
  const known = ledger.fallbacks?.find((fallback) => fallback.subset === subset.name);
  const stuck = own.flatMap(({ cell }) => toGiveUpOn(cell, known, clock));
  const scheduled = sum(own, ({ cell }) => cell.pods - unschedulableIn(cell).length);
  // Fewer than are scheduled, if it is a surge pod that is stuck: the update needs that much room to spare.
  const seats = Math.max(0, Math.min(scheduled, share - stuck.length));
  const failures = known?.failures ?? 0;
  return {
    subset: subset.name,
    placement: placementOf(subset),
    seats,
    givenUpOn: latestOf(stuck),
    failures,
    probeAt: nextProbeAt(failures, clock),
  };
}

/** Removes the pods that were given up on. One that is still wanted would go on using up the surge. */
export function withoutStuckPods({ rows, resizes }: Sizing, fallbacks: Fallback[]): Resize[] {
  const removals = rows.flatMap(({ cell }): Resize[] => {
    const fallback = fallbacks.find(({ subset }) => subset === cell.subset);
    const stuck = fallback ? unschedulableIn(cell).length - unaccounted(cell, fallback).length : 0;
    if (stuck === 0 || !isSettled(cell)) return [];
    const planned = resizes.find((resize) => resize.cell === cell)?.size ?? cell.size;
    return [{ cell, size: Math.min(planned, cell.size - stuck) }];
  });
  return [...removals, ...resizes.filter(({ cell }) => !removals.some((removal) => removal.cell === cell))];
}

/** Not those of this very second, which could not be told from their replacements. */
export function toGiveUpOn(cell: Cell, fallback: Fallback | undefined, { now }: Clock): Unschedulable[] {
  return unaccounted(cell, fallback).filter(({ since }) => since + ROUNDING_MS <= now);
}

/** By the cluster's clock, which stamps the later pods too. */
export function latestOf(pods: Unschedulable[]): string {
  return timeText(pods.reduce((newest, { since }) => Math.max(newest, since), 0));
}

function rowsIn({ name }: Subset, rows: Row[]): Row[] {
  return rows.filter(({ cell }) => cell.subset === name);
}

/** The watch on pods may be behind the ReplicaSet, so no more are believed than it has unready ones. */
function unschedulableIn({ unschedulable = [], size, pods, ready }: Cell): Unschedulable[] {
  return unschedulable.slice(0, Math.max(0, Math.min(size, pods) - ready));
}

function unaccounted(cell: Cell, fallback: Fallback | undefined): Unschedulable[] {
  const accountedUntil = fallback ? Date.parse(fallback.givenUpOn) : -Infinity;
  return unschedulableIn(cell).filter(({ since }) => since > accountedUntil);
}
