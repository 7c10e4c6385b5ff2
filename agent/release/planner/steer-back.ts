import type { Budget, Traffic } from '../../../schemas/types/release.js';
import { availableIn, type Cell, footprint } from './cell.js';
import { limitsOf } from './limits.js';
import { timeText } from './stage.js';
import { pinTo, undo } from './steer.js';
import { closed, type NetworkView, withPin, withRoute } from './traffic-record.js';

export interface Retreat {
  stable: string;
  replicas: number;
  budget: Budget;
  cells: Cell[];
  network: NetworkView;
  /** Another revision is waiting to start, and no stable pod works. */
  stableIsDown: boolean;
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
  // There is nothing to go back to. The withdrawn pods serve unpinned until their successors do.
  if (retreat.stableIsDown) return undo(withPin(traffic, undefined), true);
  const repinned = withPin(traffic, traffic.pin && pinTo(stable, cells));
  if (traffic.route || traffic.pin?.revision === traffic.revision) {
    const mayMove = isRefilled(traffic, retreat) || availableIn(cells, traffic.revision) === 0;
    return mayMove ? withRoute(repinned, undefined) : traffic;
  }
  return mayClose(repinned, retreat) ? closed(traffic) : repinned;
}

function mayClose(traffic: Traffic, retreat: Retreat): boolean {
  if (!traffic.pin) return traffic.pending.length === 0;
  return !traffic.pending.includes('Route') && !podsRemain(traffic, retreat);
}

/** Unpinned while one of them serves, even on its way out, the Services would hand it requests that it was never to get. */
function podsRemain(traffic: Traffic, { cells, network }: Retreat): boolean {
  return (
    cells.some((cell) => cell.revision === traffic.revision && footprint(cell) > 0) ||
    network.canaryStillServes(traffic)
  );
}

/** The stable pods are overdue. Unless the withdrawn ones are all that serves, these go anyway. */
export function hasGivenUp(
  { refillingSince }: Traffic,
  { cells, stable, deadlineSeconds, now }: Retreat,
): boolean {
  return now >= Date.parse(refillingSince ?? '') + deadlineSeconds * 1000 && availableIn(cells, stable) > 0;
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
