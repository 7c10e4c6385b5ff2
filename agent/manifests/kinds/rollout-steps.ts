import type { Step } from '../../../schemas/types/release.js';
import type { RolloutStep } from '../../../schemas/types/rollout.js';
import type { Amount } from '../../release/amount.js';
import type { Place } from '../place.js';
import { exceedsWhole, figureOf } from './amount.js';
import { readRoute } from './step-route.js';
import { type Misplaced, refuseMisplaced } from './versions.js';

const maxSteps = 50;

const misplacedInStep: Record<string, Misplaced> = {
  v1alpha1: { traffic: 'write weight, as a number' },
  v1beta1: { weight: 'write replicas for pods and traffic for requests, as in 20%' },
};

/** What the reading of a step depends on. */
export interface StepContext {
  version: string;
  isBlueGreen: boolean;
  hasRoutings: boolean;
}

export function readSteps(written: RolloutStep[], context: StepContext, place: Place): Step[] {
  const { version } = context;
  if (version === 'v1beta1' && written.length > maxSteps) place.error(`may hold at most ${maxSteps} steps`);
  const steps: Step[] = [];
  let previous: Amount | undefined;
  for (const [index, step] of written.entries()) {
    const at = place.at(index);
    refuseMisplaced(step, misplacedInStep[version], at);
    const route = readRoute(step, context, at);
    const replicas = replicasOf(step, version, at);
    if (replicas === undefined) continue;
    checkReplicas(replicas, previous, at.at(step.replicas === undefined ? 'weight' : 'replicas'));
    const endsRelease = index === written.length - 1 && replicas === '100%' && !context.isBlueGreen;
    steps.push({ replicas, ...pauseOf(step, endsRelease, at.at('pause')), ...(route && { route }) });
    previous = replicas;
  }
  return steps;
}

function replicasOf(
  { replicas, weight, pause }: RolloutStep,
  version: string,
  place: Place,
): Amount | undefined {
  if (replicas !== undefined) return replicas;
  if (weight !== undefined) return `${weight}%`;
  const advice = pause ? '; a pause belongs in the step that it follows' : '';
  place.error(`needs replicas${version === 'v1alpha1' ? ' or weight' : ''}${advice}`);
  return undefined;
}

function checkReplicas(replicas: Amount, previous: Amount | undefined, place: Place): void {
  if (figureOf(replicas) < 1 || exceedsWhole(replicas)) {
    place.error('must be from 1% to 100%');
  } else if (
    previous !== undefined &&
    typeof previous === typeof replicas &&
    figureOf(replicas) < figureOf(previous)
  ) {
    place.error(`may not be less than the ${previous} of the step before: steps count all new pods so far`);
  }
}

function pauseOf(
  { pause }: RolloutStep,
  endsRelease: boolean,
  place: Place,
): Pick<Step, 'pause' | 'seconds'> {
  const seconds = pause?.duration;
  if (seconds !== undefined && seconds <= 0) return { pause: 'None' };
  if (!endsRelease) return seconds === undefined ? { pause: 'Approval' } : { pause: 'Timer', seconds };
  if (pause !== undefined) place.warn('has no effect: a last step of 100% never waits, as in Kruise');
  return { pause: 'None' };
}
