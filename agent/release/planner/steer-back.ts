import type { Budget, Traffic } from '../../../schemas/types/release.js';
import { availableIn, type Cell, footprint } from './cell.js';
import { limitsOf } from './limits.js';
import { timeText } from './stage.js';
import { pinTo } from './steer.js';
import { closed, withPin, withRoute } from './traffic-record.js';

export interface Retreat {
  stable: string;
  replicas: number;
  budget: Budget;
  cells: Cell[];
  /** Another revision is waiting to start. */
  hasSuccessor: boolean;
  deadlineSeconds: number;
  now: number;
}

/** How long a few stragglers may delay a retreat once the stable pods meet the budget. */
const STRAGGLER_MS = 30_000;

/** Undoes the traffic of a release that ended early: stable capacity first, then the routes, the pods, the pin. */
export function steerBack(record: Traffic, retreat: Retreat): Traffic {
  if (record.closing) return record;
  const { stable, cells, now } = retreat;
  const traffic = { ...record, refillingSince: record.refillingSince ?? timeText(now) };
  const repinned = withPin(traffic, traffic.pin && pinTo(stable, cells));
  if (traffic.route || traffic.pin?.revision === traffic.revision) {
    const mayMove = isRefilled(traffic, retreat) || availableIn(cells, traffic.revision) === 0;
    return mayMove ? withRoute(repinned, undefined) : traffic;
  }
  // Unpinned any sooner, the Services would hand the withdrawn pods requests that they were never to get.
  const podsRemain = cells.some((cell) => cell.revision === traffic.revision && footprint(cell) > 0);
  const mustWait = traffic.pin
    ? podsRemain || repinned.pending.includes('Route')
    : repinned.pending.length > 0;
  return mustWait ? repinned : closed(traffic);
}

/** The stable pods are overdue. Unless the withdrawn ones are all that serves and nothing follows, these go anyway. */
export function hasGivenUp({ refillingSince }: Traffic, retreat: Retreat): boolean {
  const { cells, stable, hasSuccessor, deadlineSeconds, now } = retreat;
  const overdue = now >= Date.parse(refillingSince ?? '') + deadlineSeconds * 1000;
  return overdue && (hasSuccessor || availableIn(cells, stable) > 0);
}

/** The next time at which waiting for the stable pods is judged differently. */
export function nextPatienceEnd(
  { refillingSince }: Traffic,
  { deadlineSeconds, now }: Retreat,
): number | undefined {
  const ends = [STRAGGLER_MS, deadlineSeconds * 1000].map(
    (patience) => Date.parse(refillingSince ?? '') + patience,
  );
  return ends.sort((left, right) => left - right).find((end) => end > now);
}

function isRefilled(traffic: Traffic, retreat: Retreat): boolean {
  const { cells, stable, replicas, budget, now } = retreat;
  const impatient = now >= Date.parse(traffic.refillingSince ?? '') + STRAGGLER_MS;
  const enough = impatient ? Math.max(1, limitsOf(budget, replicas).minAvailable) : replicas;
  return availableIn(cells, stable) >= Math.min(replicas, enough) || hasGivenUp(traffic, retreat);
}
