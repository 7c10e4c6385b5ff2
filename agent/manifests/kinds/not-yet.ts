import type { RolloutManifest } from '../../../schemas/types/rollout.js';
import { isSet } from '../data.js';
import type { Place } from '../place.js';

// Valid Kruise features that gitweir does not run yet. To support one, delete its refusal here.

function refuse(place: Place, advice: string): void {
  place.error(`is not supported yet; ${advice}`);
}

export function refuseUnsupportedRollout({ metadata, spec }: RolloutManifest, place: Place): void {
  const inBatch = 'rollouts.kruise.io/rollback-in-batch';
  const routing = 'rollouts.kruise.io/trafficrouting';
  const ownRoutings = "write the Rollout's own trafficRoutings";
  const annotations = place.at('metadata', 'annotations');
  if (metadata.annotations?.[inBatch] === 'true')
    refuse(annotations.at(inBatch), 'remove it, and a revert returns all pods without steps');
  if (isSet(metadata.annotations?.[routing])) refuse(annotations.at(routing), ownRoutings);
  for (const field of ['canary', 'blueGreen'] as const) {
    if (isSet(spec.strategy[field]?.trafficRoutingRef))
      refuse(place.at('spec', 'strategy', field, 'trafficRoutingRef'), ownRoutings);
  }
}

export function refuseTargetKind(kind: string, place: Place): void {
  place.error(
    `${kind} is not supported; only a Deployment in apps/v1 or a CloneSet in apps.kruise.io can be the target`,
  );
}
