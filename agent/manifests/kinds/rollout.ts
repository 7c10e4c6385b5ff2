import type { Gate } from '../../../schemas/types/release.js';
import type { CanaryStrategy, RolloutManifest } from '../../../schemas/types/rollout.js';
import { checkSchema } from '../check-schema.js';
import { isSet, withoutNulls } from '../data.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';
import { ROLLOUT_ID } from '../revision.js';
import { refuseUnsupportedRollout } from './not-yet.js';
import { checkRouting, readRoutings, warnOfIdleRouting } from './rollout-routing.js';
import { readPodMetadata, readStyle, styleAnnotation } from './rollout-style.js';
import { readSteps } from './rollout-steps.js';
import { type Misplaced, refuseMisplaced } from './versions.js';

export interface Rollout {
  gate: Gate;
  paused: boolean;
  /** Its `canary` or `blueGreen`. */
  place: Place;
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
  const { version } = manifest;
  const { strategy, disabled } = rollout.spec;
  checkShape(rollout, manifest);
  const plan: CanaryStrategy | undefined = strategy.canary ?? strategy.blueGreen;
  if (plan === undefined) return undefined;

  const isBlueGreen = strategy.canary === undefined;
  const place = manifest.place.at('spec', 'strategy', isBlueGreen ? 'blueGreen' : 'canary');
  refuseMisplaced(plan, misplacedInCanary[version], place);
  const hasRoutings = isSet(plan.trafficRoutings);
  const steps = readSteps(plan.steps, { version, isBlueGreen, hasRoutings }, place.at('steps'));
  checkRouting(plan, place);
  const style = readStyle(rollout, manifest);
  if (disabled) return undefined;

  refuseUnsupportedRollout(rollout, manifest.place);
  warnOfMisplacedId(manifest);
  warnOfIdleRouting(plan, place);
  const gate = withoutNulls({
    name: rollout.metadata.name,
    steps,
    failureThreshold: plan.failureThreshold,
    style: style === 'Partition' ? undefined : style,
    podMetadata: readPodMetadata(plan, style, place.at('patchPodTemplateMetadata')),
    routings: steps.some(({ route }) => route) ? readRoutings(plan, place) : undefined,
  } satisfies Gate) as Gate;
  return { gate, paused: strategy.paused === true, place };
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

function warnOfMisplacedId({ object, place }: Manifest): void {
  for (const field of ['labels', 'annotations'] as const) {
    if (isSet(object.metadata[field]?.[ROLLOUT_ID]))
      place.at('metadata', field, ROLLOUT_ID).warn('has no effect here; set it on the workload');
  }
}
