import type { Gate } from '../../../schemas/types/release.js';
import type { CanaryStrategy, RolloutManifest } from '../../../schemas/types/rollout.js';
import { checkSchema } from '../check-schema.js';
import { isSet } from '../data.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';
import {
  refuseExtraWorkloadCanary,
  refuseRolloutId,
  refuseUnsupportedRollout,
  styleAnnotation,
} from './not-yet.js';
import { checkRouting, warnOfIdleRouting } from './rollout-routing.js';
import { readSteps } from './rollout-steps.js';
import { type Misplaced, refuseMisplaced } from './versions.js';

export interface Rollout {
  gate: Gate;
  paused: boolean;
}

const misplacedInSpec: Record<string, Misplaced> = {
  v1alpha1: { workloadRef: 'move it under objectRef' },
  v1beta1: { objectRef: 'write spec.workloadRef', rolloutID: 'remove it' },
};
const misplacedInStrategy: Record<string, Misplaced> = { v1alpha1: { blueGreen: 'use v1beta1' } };
const misplacedInCanary: Record<string, Misplaced> = {
  v1alpha1: {
    enableExtraWorkloadForCanary: `set the annotation ${styleAnnotation}`,
    trafficRoutingRef: 'use v1beta1',
  },
};

/** Undefined for a Rollout that is disabled, or too wrong to have steps. */
export function readRollout(manifest: Manifest): Rollout | undefined {
  const rollout = checkSchema('rollout.json', manifest);
  if (rollout === undefined) return undefined;
  const { version, place } = manifest;
  const { strategy, disabled } = rollout.spec;
  checkShape(rollout, manifest);
  if (!disabled) {
    refuseUnsupportedRollout(rollout, place);
    refuseRolloutId(manifest);
  }
  if (strategy.canary === undefined) return undefined;

  const canary = place.at('spec', 'strategy', 'canary');
  refuseMisplaced(strategy.canary, misplacedInCanary[version], canary);
  const steps = readSteps(strategy.canary.steps, version, canary.at('steps'));
  checkRouting(strategy.canary, version, canary);
  const wantsExtraWorkload = readStyle(strategy.canary, manifest);
  if (disabled) return undefined;

  warnOfIdleRouting(strategy.canary, canary);
  if (wantsExtraWorkload) checkExtraWorkload(rollout, manifest);
  const { failureThreshold } = strategy.canary;
  const gate = {
    name: rollout.metadata.name,
    steps,
    ...(failureThreshold !== undefined && { failureThreshold }),
  };
  return { gate, paused: strategy.paused === true };
}

function checkShape({ spec }: RolloutManifest, { version, place: root }: Manifest): void {
  const place = root.at('spec');
  refuseMisplaced(spec, misplacedInSpec[version], place);
  refuseMisplaced(spec.strategy, misplacedInStrategy[version], place.at('strategy'));
  if (spec.workloadRef === undefined && spec.objectRef === undefined) {
    place.at(version === 'v1beta1' ? 'workloadRef' : 'objectRef').error('is required');
  }
  if ((spec.strategy.canary === undefined) === (spec.strategy.blueGreen === undefined)) {
    place
      .at('strategy')
      .error(version === 'v1beta1' ? 'needs exactly one of canary and blueGreen' : 'needs canary');
  }
  if (version === 'v1alpha1' && isSet(spec.rolloutID))
    place.at('rolloutID').warn('has no effect, as in Kruise');
}

/** Whether the Rollout asks for an extra workload. The two versions have opposite defaults. */
function readStyle(canary: CanaryStrategy, { object, version, place }: Manifest): boolean {
  const style = (object.metadata.annotations?.[styleAnnotation] ?? '').toLowerCase();
  const annotation: Place = place.at('metadata', 'annotations', styleAnnotation);
  if (version === 'v1alpha1') {
    if (!['', 'canary', 'partition'].includes(style)) annotation.error('must be partition or canary');
    return style === '' || style === 'canary';
  }
  const isExtra = canary.enableExtraWorkloadForCanary === true;
  if (style !== '' && style !== (isExtra ? 'canary' : 'partition')) {
    annotation.warn('has no effect: in v1beta1 enableExtraWorkloadForCanary decides the style');
  }
  return isExtra;
}

/** Only a Deployment gets an extra workload. A CloneSet falls back to partition, although it runs as one. */
function checkExtraWorkload({ spec }: RolloutManifest, manifest: Manifest): void {
  if ((spec.workloadRef ?? spec.objectRef?.workloadRef)?.kind === 'Deployment') {
    refuseExtraWorkloadCanary(manifest);
  } else if (manifest.version === 'v1beta1') {
    manifest.place
      .at('spec', 'strategy', 'canary', 'enableExtraWorkloadForCanary')
      .warn('has no effect except on a Deployment, as in Kruise');
  }
}
