import type { Gate, ReleaseSpec, Routing } from '../../../schemas/types/release.js';
import type { StringMap } from '../../kube/objects.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';

/** One routing of a Rollout whose steps route traffic. */
export interface Routed {
  /** The workload's key. */
  key: string;
  namespace: string;
  spec: ReleaseSpec;
  gate: Gate;
  routing: Routing;
  /** The item of `trafficRoutings`. */
  place: Place;
  steps: Place;
}

/** A route object that git declares, and the field that names it. */
export interface NamedRoute {
  manifest: Manifest;
  place: Place;
}

export function titleOf({ object }: Manifest): string {
  return `${object.kind} ${object.metadata.name}`;
}

export function stableLabels({ spec }: Routed): StringMap {
  return spec.deployment.spec.template.metadata?.labels ?? {};
}
