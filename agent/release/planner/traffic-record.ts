import type { Pin, Route, Traffic } from '../../../schemas/types/release.js';
import { sameData } from '../../manifests/digest.js';
import { timeText } from './stage.js';

/** What the agent sees of the Services and routes. */
export interface NetworkView {
  /** The cluster holds this record's objects, and their EndpointSlices have followed. */
  shows: (traffic: Traffic) => boolean;
  canaryHasEndpoints: (traffic: Traffic) => boolean;
  /** A terminating pod counts too, for as long as it is ready. */
  canaryStillServes: (traffic: Traffic) => boolean;
  /** What a new record would cover. Finding out takes requests, so it is there only when the plan asks. */
  survey?: Pick<Traffic, 'objects' | 'pinnedServices'>;
}

/** Clears the changes that have had their grace period, and drops a record that has been undone. */
export function settle(traffic: Traffic | undefined, network: NetworkView, now: number): Traffic | undefined {
  if (!traffic || (!traffic.closing && traffic.pending.length === 0)) return traffic;
  if (!network.shows(traffic)) return traffic;
  if (traffic.closing) return undefined;
  const shown = { ...traffic, appliedAt: traffic.appliedAt ?? timeText(now) };
  return now >= (settlesAt(shown) ?? now) ? { ...traffic, pending: [], appliedAt: undefined } : shown;
}

export function settlesAt({ appliedAt, routings }: Traffic): number | undefined {
  if (appliedAt === undefined) return undefined;
  return (
    Date.parse(appliedAt) + 1000 * Math.max(...routings.map(({ gracePeriodSeconds }) => gracePeriodSeconds))
  );
}

export function withPin(traffic: Traffic, pin: Pin | undefined): Traffic {
  if (sameData(traffic.pin, pin)) return traffic;
  // A pin to the new revision sends it requests, just as a route does.
  const routes = [traffic.pin?.revision, pin?.revision].includes(traffic.revision) && pin !== undefined;
  return changed({ ...traffic, pin }, routes ? ['Pin', 'Route'] : ['Pin']);
}

export function withRoute(traffic: Traffic, route: Route | undefined): Traffic {
  return sameData(traffic.route, route) ? traffic : changed({ ...traffic, route }, ['Route']);
}

export function closed(traffic: Traffic): Traffic {
  return { ...traffic, pin: undefined, pending: [], appliedAt: undefined, closing: true };
}

function changed(traffic: Traffic, aspects: Traffic['pending']): Traffic {
  return { ...traffic, pending: [...new Set([...traffic.pending, ...aspects])], appliedAt: undefined };
}
