import type { CanaryStrategy, RolloutStep } from '../../../schemas/types/rollout.js';
import { isSet } from '../data.js';
import type { Place } from '../place.js';
import { exceedsWhole, figureOf } from './amount.js';
import { routingFieldsOf } from './not-yet.js';
import { checkUnique } from './pod-template.js';
import { refuseMisplaced } from './versions.js';

const maxMatches = 16;

export function checkRouting(
  { steps, trafficRoutings = [] }: CanaryStrategy,
  version: string,
  place: Place,
): void {
  trafficRoutings.forEach(({ ingress, gateway, customNetworkRefs }, index) => {
    if (![ingress, gateway, customNetworkRefs].some(isSet)) {
      place.at('trafficRoutings', index).error('needs ingress, gateway or customNetworkRefs');
    }
  });
  steps.forEach((step, index) => {
    const at = place.at('steps', index);
    if (step.traffic !== undefined && (figureOf(step.traffic) < 1 || exceedsWhole(step.traffic))) {
      at.at('traffic').error('must be from 1% to 100%');
    }
    if (trafficRoutings.length > 0 && (step.weight ?? Infinity) < (steps[index - 1]?.weight ?? 0)) {
      at.at('weight').error('may not be less than the weight of the step before');
    }
    checkMatches(step, version, at.at('matches'));
  });
}

function checkMatches({ matches = [] }: RolloutStep, version: string, place: Place): void {
  if (version === 'v1beta1' && matches.length > maxMatches)
    place.error(`may hold at most ${maxMatches} items`);
  matches.forEach((match, index) => {
    if (version === 'v1alpha1')
      refuseMisplaced(match, { path: 'use v1beta1', queryParams: 'use v1beta1' }, place.at(index));
    checkUnique(match.headers ?? [], ['name'], place.at(index, 'headers'));
    checkUnique(match.queryParams ?? [], ['name'], place.at(index, 'queryParams'));
  });
}

/** Routing takes both a routing step and trafficRoutings. Either alone is valid, and does nothing. */
export function warnOfIdleRouting(canary: CanaryStrategy, place: Place): void {
  const hasRoutings = isSet(canary.trafficRoutings);
  if (hasRoutings && canary.steps.some((step) => routingFieldsOf(step).length > 0)) return;
  if (hasRoutings) {
    place
      .at('trafficRoutings')
      .warn('has no effect: no step routes traffic, so requests follow the pod counts');
  }
  if (canary.disableGenerateCanaryService) {
    place.at('disableGenerateCanaryService').warn('has no effect: no step routes traffic');
  }
  canary.steps.forEach((step, index) => {
    // A weight without replicas is the step's pod count, so it does have an effect.
    const idle = routingFieldsOf(step).filter((field) => field !== 'weight' || step.replicas !== undefined);
    for (const field of idle) {
      place
        .at('steps', index, field)
        .warn('has no effect without trafficRoutings: requests follow the pod counts');
    }
    if (isSet(step.requestHeaderModifier)) {
      place.at('steps', index, 'requestHeaderModifier').warn('has no effect: no step routes traffic');
    }
  });
}
