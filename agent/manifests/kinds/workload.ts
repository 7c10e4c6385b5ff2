import type { Budget, Staging } from '../../../schemas/types/release.js';
import type { Deployment } from '../../kube/objects.js';
import { checkSchema } from '../check-schema.js';
import { isSet } from '../data.js';
import { checkRequirement, selects } from '../labels.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';
import { exceedsWhole, figureOf } from './amount.js';
import { readCloneSet } from './clone-set.js';
import { checkPodTemplate } from './pod-template.js';

export interface Workload {
  deployment: Deployment;
  budget: Budget;
  /** Where the budget is written, or would be. */
  budgetPlace: Place;
  staging?: Staging;
}

/** Reads a Deployment, or a CloneSet as one. */
export function readWorkload(manifest: Manifest): Workload | undefined {
  const workload = manifest.object.kind === 'CloneSet' ? readCloneSet(manifest) : readDeployment(manifest);
  if (workload === undefined) return undefined;
  const { spec } = workload.deployment;
  const place = manifest.place.at('spec');
  checkPodTemplate(spec.template, place.at('template'));
  checkSelector(spec, place.at('selector'));
  checkBudget(workload);
  const deadline = spec.progressDeadlineSeconds ?? 600;
  if (deadline <= (spec.minReadySeconds ?? 0)) {
    place.at('progressDeadlineSeconds').error(`is ${deadline}, and must be greater than minReadySeconds`);
  }
  return workload;
}

function readDeployment(manifest: Manifest): Workload | undefined {
  const deployment = checkSchema('deployment.json', manifest);
  if (deployment === undefined) return undefined;
  const { type, rollingUpdate } = deployment.spec.strategy ?? {};
  const place = manifest.place.at('spec', 'strategy');
  if (type === 'Recreate') {
    if (rollingUpdate !== undefined) place.at('rollingUpdate').error('may not be set with type Recreate');
    return {
      deployment,
      budget: { recreate: true, maxSurge: 0, maxUnavailable: 1 },
      budgetPlace: place.at('type'),
    };
  }
  const budget = { maxSurge: '25%', maxUnavailable: '25%', ...rollingUpdate };
  return { deployment, budget, budgetPlace: place.at('rollingUpdate') };
}

function checkSelector({ selector, template }: Deployment['spec'], place: Place): void {
  selector.matchExpressions?.forEach((requirement, index) => {
    checkRequirement(requirement, place.at('matchExpressions', index));
  });
  if (!isSet(selector.matchLabels) && !isSet(selector.matchExpressions)) place.error('may not be empty');
  else if (!selects(selector, template.metadata?.labels))
    place.error('does not match spec.template.metadata.labels');
}

function checkBudget({ budget, budgetPlace }: Workload): void {
  if (figureOf(budget.maxSurge) === 0 && figureOf(budget.maxUnavailable) === 0) {
    budgetPlace.at('maxUnavailable').error('may not be 0 while maxSurge is 0: no pod could ever be replaced');
  }
  if (exceedsWhole(budget.maxUnavailable)) budgetPlace.at('maxUnavailable').error('may not exceed 100%');
}
