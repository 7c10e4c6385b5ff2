import type { Ledger, Run, Traffic } from '../../../schemas/types/release.js';
import { gateOf, isPromoting, routeOf } from './stage.js';

// What the Services and routes demand of the pods. A change counts as in force from the moment it is
// decided, and as undone only once it has reached every proxy.

/** The release that the traffic record belongs to. One at step 0 is still waiting for its forerunner's to go. */
export function routedRun({ run }: Ledger): Run | undefined {
  return run && run.step > 0 ? run : undefined;
}

/** Requests may be going to the new revision by name, rather than by its share of the pods. */
export function isRouted(traffic: Traffic | undefined): boolean {
  if (!traffic) return false;
  return (
    traffic.route !== undefined ||
    traffic.pending.includes('Route') ||
    traffic.pin?.revision === traffic.revision
  );
}

/** A Service may be selecting stable pods alone, or is about to. */
export function needsStablePod(ledger: Ledger): boolean {
  const { traffic, stable } = ledger;
  const run = routedRun(ledger);
  if (run && isCutOver(run, ledger)) return false;
  const isPinned =
    traffic !== undefined &&
    (!run || traffic.pin?.revision === stable?.id || traffic.pending.includes('Pin'));
  return isPinned || (run !== undefined && routeOf(run) !== undefined);
}

/** No new pod may start until the Services select what this step says. */
export function awaitsPin(run: Run, traffic: Traffic | undefined): boolean {
  if (isPromoting(run) && (run.switched || gateOf(run).style === 'BlueGreen')) return false;
  const wantsPin = routeOf(run) !== undefined;
  return (traffic?.pin !== undefined) !== wantsPin || traffic?.pending.includes('Pin') === true;
}

/** Every request reaches the promoted pods without a route, so the pods that they replace may go. */
export function isCutOver(run: Run, { traffic, stable }: Ledger): boolean {
  if (!run.switched) return false;
  return (
    !traffic || (!traffic.route && !traffic.pending.includes('Route') && traffic.pin?.revision !== stable?.id)
  );
}
