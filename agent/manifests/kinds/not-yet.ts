import type { CloneSetRollingUpdate } from '../../../schemas/types/clone-set.js';
import type { RolloutManifest, RolloutStep } from '../../../schemas/types/rollout.js';
import type { WorkloadSpreadManifest } from '../../../schemas/types/workload-spread.js';
import { isSet } from '../data.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';
import { figureOf } from './amount.js';

// Valid Kruise features that gitweir does not run yet. To support one, delete its refusal here.

export const styleAnnotation = 'rollouts.kruise.io/rolling-style';

function refuse(place: Place, advice: string): void {
  place.error(`is not supported yet; ${advice}`);
}

export function refuseUnsupportedRollout(rollout: RolloutManifest, place: Place): void {
  const { canary, blueGreen } = rollout.spec.strategy;
  const strategy = place.at('spec', 'strategy');
  refuseRolloutAnnotations(rollout.metadata.annotations ?? {}, place.at('metadata', 'annotations'));
  if (blueGreen !== undefined) refuse(strategy.at('blueGreen'), 'use canary steps');
  if (canary === undefined) return;
  if (Object.values(canary.patchPodTemplateMetadata ?? {}).some(isSet)) {
    refuse(
      strategy.at('canary', 'patchPodTemplateMetadata'),
      'it needs an extra-workload canary, so remove it',
    );
  }
  if (isSet(canary.trafficRoutingRef)) refuse(strategy.at('canary', 'trafficRoutingRef'), 'remove it');
  if (!isSet(canary.trafficRoutings)) return;
  canary.steps.forEach((step, index) => {
    for (const field of routingFieldsOf(step)) {
      refuse(
        strategy.at('canary', 'steps', index, field),
        'give the step only replicas, and traffic follows the pod counts',
      );
    }
  });
}

export function routingFieldsOf({ traffic, weight, matches }: RolloutStep): string[] {
  const present = { traffic: traffic !== undefined, weight: weight !== undefined, matches: isSet(matches) };
  return Object.entries(present).flatMap(([field, isPresent]) => (isPresent ? [field] : []));
}

function refuseRolloutAnnotations(annotations: Record<string, string>, place: Place): void {
  const inBatch = 'rollouts.kruise.io/rollback-in-batch';
  const routing = 'rollouts.kruise.io/trafficrouting';
  if (annotations[inBatch] === 'true')
    refuse(place.at(inBatch), 'remove it, and a revert returns all pods without steps');
  if (isSet(annotations[routing])) refuse(place.at(routing), 'remove it');
}

export function refuseExtraWorkloadCanary({ version, place }: Manifest): void {
  if (version === 'v1beta1') {
    const field = place.at('spec', 'strategy', 'canary', 'enableExtraWorkloadForCanary');
    refuse(field, 'set it to false, and each step replaces some of the stable pods');
  } else {
    place
      .at('metadata', 'annotations', styleAnnotation)
      .error(
        'must be partition: without it v1alpha1 means an extra-workload canary, which is not supported yet',
      );
  }
}

/** `manifest` is a Rollout, or the workload that one governs. */
export function refuseRolloutId({ object, place }: Manifest): void {
  const key = 'rollouts.kruise.io/rollout-id';
  for (const field of ['labels', 'annotations'] as const) {
    if (isSet(object.metadata[field]?.[key])) {
      refuse(
        place.at('metadata', field, key),
        'remove it, and every change of the pod template starts a release',
      );
    }
  }
}

export function refuseTargetKind(kind: string, place: Place): void {
  place.error(
    `${kind} is not supported yet; only a Deployment in apps/v1 or a CloneSet in apps.kruise.io can be the target`,
  );
}

export function refuseUnsupportedSpread({ spec }: WorkloadSpreadManifest, place: Place): void {
  if (spec.targetFilter !== undefined) {
    refuse(place.at('spec', 'targetFilter'), 'remove it, and the spread covers all pods of the workload');
  }
  if (isSet(spec.scheduleStrategy?.adaptive?.rescheduleCriticalSeconds)) {
    const field = place.at('spec', 'scheduleStrategy', 'adaptive', 'rescheduleCriticalSeconds');
    refuse(field, 'use type Fixed, where a pod that cannot be scheduled waits in its subset');
  }
}

export function refuseUnsupportedCloneSet(
  { partition = 0, paused }: CloneSetRollingUpdate,
  place: Place,
): void {
  if (figureOf(partition) > 0) refuse(place.at('partition'), 'stage the update with a Rollout');
  if (paused) refuse(place.at('paused'), "use a Rollout's strategy.paused");
}
