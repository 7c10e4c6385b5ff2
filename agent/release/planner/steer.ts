import type { Pin, Route, Run, Traffic } from '../../../schemas/types/release.js';
import { sameData } from '../../manifests/digest.js';
import { sum } from '../amount.js';
import { POD_TEMPLATE_HASH_LABEL } from '../custody/marks.js';
import { stepSize } from '../step-size.js';
import { availableIn, type Cell, footprint, hashOf } from './cell.js';
import { gateOf, isWithdrawn, routeOf, stepOf } from './stage.js';
import { isInPlace } from './steps.js';
import type { Row } from './table.js';
import { closed, type NetworkView, withPin, withRoute } from './traffic-record.js';

export interface Outlook {
  stable: string;
  replicas: number;
  cells: Cell[];
  rows: Row[];
  network: NetworkView;
  halted: boolean;
}

/** The next change to the Services and routes of a release that is going forward. */
export function steer(run: Run, traffic: Traffic | undefined, outlook: Outlook): Traffic | undefined {
  if (!traffic) return wantsToOpen(run, outlook) ? open(run, outlook) : undefined;
  if (traffic.closing) return traffic;
  const current = canServe(run, traffic, outlook) ? traffic : withRoute(traffic, undefined);
  if (isHeldBack(run, outlook))
    return current.pin ? withPin(current, pinTo(outlook.stable, outlook.cells)) : current;

  const route = routeOf(run);
  if (route)
    return towardsRoute(
      run,
      route,
      { ...current, canaryLabels: canaryLabelsOf(run, outlook.cells) },
      outlook,
    );
  return stepOf(run) ? undo(withPin(current, undefined), true) : towardsPromotion(run, current, outlook);
}

/** The Services and routes are as the step says, on every proxy. */
export function isSteered(run: Run, traffic: Traffic | undefined): boolean {
  const route = routeOf(run);
  return route ? traffic?.pending.length === 0 && sameData(traffic.route, route) : traffic === undefined;
}

/** Pinning must leave the Service with pods: all others have to be gone, and a stable one must serve if any does. */
export function wantsToOpen(run: Run, outlook: Outlook): boolean {
  const { stable, replicas, cells } = outlook;
  if (!routeOf(run) || replicas === 0 || isHeldBack(run, outlook)) return false;
  const { hash } = pinTo(stable, cells);
  const strays = cells.some(
    (cell) => footprint(cell) > 0 && cell.revision !== run.target.id && cell.hash !== hash,
  );
  return !strays && (availableIn(cells, stable) > 0 || availableIn(cells, run.target.id) === 0);
}

export function pinTo(revision: string, cells: Cell[]): Pin {
  return { revision, hash: hashOf(revision, cells) };
}

function isHeldBack(run: Run, { halted }: Outlook): boolean {
  return isWithdrawn(run) || (halted && !run.switched);
}

function open(run: Run, { stable, cells, network: { survey } }: Outlook): Traffic | undefined {
  const { routings = [] } = gateOf(run);
  const canaryLabels = canaryLabelsOf(run, cells);
  return (
    survey && {
      ...survey,
      routings,
      canaryLabels,
      revision: run.target.id,
      pin: pinTo(stable, cells),
      pending: ['Pin'],
    }
  );
}

function towardsRoute(run: Run, route: Route, unpinned: Traffic, outlook: Outlook): Traffic {
  const traffic = withPin(unpinned, pinTo(outlook.stable, outlook.cells));
  if (traffic.pending.length > 0 || !canServe(run, traffic, outlook)) return traffic;
  return withRoute(
    traffic,
    isInPlace(run, outlook.rows, outlook.replicas)
      ? route
      : (ramp(run, route, traffic, outlook) ?? traffic.route),
  );
}

/** A step that replaces most of the pods would crush the few stable ones, so its weight grows as its pods come. */
function ramp(
  run: Run,
  route: Route,
  traffic: Traffic,
  { rows, cells, replicas }: Outlook,
): Route | undefined {
  const wanted = sum(rows, (row) => (row.cell.revision === run.target.id && !row.beside ? row.wanted : 0));
  const available = availableIn(cells, run.target.id);
  if (route.weight === undefined || wanted <= replicas / 2 || available === 0) return undefined;
  const earned = Math.floor((route.weight * available) / wanted);
  return { ...route, weight: Math.min(route.weight, Math.max(earned, traffic.route?.weight ?? 0)) };
}

function towardsPromotion(run: Run, traffic: Traffic, outlook: Outlook): Traffic {
  if (gateOf(run).style !== 'BlueGreen') return undo(withPin(traffic, undefined), run.switched === true);
  return run.switched
    ? switchOver(run, traffic, outlook)
    : withPin(traffic, pinTo(outlook.stable, outlook.cells));
}

/** Unpinned, the Services reach the new pods by themselves. Only then do the routes go, and then the canary Service. */
export function undo(traffic: Traffic, routesMayGo: boolean): Traffic {
  if (traffic.pending.length > 0 || !routesMayGo) return traffic;
  return traffic.route ? withRoute(traffic, undefined) : closed(traffic);
}

/** Blue-green: every request moves to the new pods at once, and the pin stays until the old ones are gone. */
function switchOver(run: Run, traffic: Traffic, { cells }: Outlook): Traffic {
  const oldPodsRemain = cells.some((cell) => cell.revision !== run.target.id && footprint(cell) > 0);
  const wantsPin = oldPodsRemain && availableIn(cells, run.target.id) > 0;
  const pinned = withPin(traffic, wantsPin ? pinTo(run.target.id, cells) : undefined);
  return wantsPin && !pinned.route ? pinned : undo(pinned, true);
}

/** A route needs ready pods behind it. Several can be moved in turn, but not a single one. */
function canServe(run: Run, traffic: Traffic, { rows, network, replicas }: Outlook): boolean {
  const extra = gateOf(run).style === 'Canary';
  const own = rows.filter(({ cell }) => cell.revision === run.target.id && cell.extra === extra);
  const stays = own.some(({ cell, wanted }) => Math.min(wanted, cell.size, cell.ready) > 0);
  const takesTurns =
    stepSize(gateOf(run), run.step, replicas) > 1 &&
    own.some(({ wanted }) => wanted > 0) &&
    own.some(({ cell }) => Math.min(cell.size, cell.ready) > 0);
  return (stays || takesTurns) && network.canaryHasEndpoints(traffic);
}

function canaryLabelsOf(run: Run, cells: Cell[]): Traffic['canaryLabels'] {
  return { ...gateOf(run).podMetadata?.labels, [POD_TEMPLATE_HASH_LABEL]: hashOf(run.target.id, cells) };
}
