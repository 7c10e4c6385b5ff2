import type { CloneSetManifest, CloneSetRollingUpdate } from '../../../schemas/types/clone-set.js';
import type { Staging } from '../../../schemas/types/release.js';
import type { Deployment, PodTemplate } from '../../kube/objects.js';
import { checkSchema } from '../check-schema.js';
import { isSet, listAt, textAt, valueAt } from '../data.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';
import { figureOf } from './amount.js';
import { type Misplaced, refuseMisplaced } from './versions.js';
import type { Workload } from './workload.js';

type Spec = CloneSetManifest['spec'];

const updateOrderOptions = ['priorityStrategy', 'scatterStrategy', 'inPlaceUpdateStrategy'];
const rollingOptions = ['partition', 'maxSurge', 'maxUnavailable', 'paused', ...updateOrderOptions];

const misplacedInStrategy: Record<string, Misplaced> = {
  v1alpha1: { rollingUpdate: 'put its options directly under updateStrategy' },
  v1beta1: Object.fromEntries(rollingOptions.map((option) => [option, 'move it under rollingUpdate'])),
};

export function readCloneSet(manifest: Manifest): Workload | undefined {
  const cloneSet = checkSchema('clone-set.json', manifest);
  if (cloneSet === undefined) return undefined;
  const { updateStrategy = {}, scaleStrategy, volumeClaimTemplates, lifecycle, ...shared } = cloneSet.spec;
  const place = manifest.place.at('spec');
  const isBeta = manifest.version === 'v1beta1';
  const options = isBeta ? (updateStrategy.rollingUpdate ?? {}) : updateStrategy;
  const budgetPlace = isBeta ? place.at('updateStrategy', 'rollingUpdate') : place.at('updateStrategy');

  refuseMisplaced(updateStrategy, misplacedInStrategy[manifest.version], place.at('updateStrategy'));
  checkUpdateType(updateStrategy, isBeta, place.at('updateStrategy'));
  for (const option of updateOrderOptions.filter((name) => isSet(valueAt(options, name)))) {
    budgetPlace
      .at(option)
      .warn('has no effect: pods are replaced, in the order that their ReplicaSet chooses');
  }
  checkPodManagement(cloneSet.spec, place);
  checkKruiseMarks(shared.template, place.at('template'));

  const rollingUpdate = { maxSurge: options.maxSurge ?? 0, maxUnavailable: options.maxUnavailable ?? '20%' };
  const deployment: Deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: cloneSet.metadata,
    spec: { ...shared, strategy: { type: 'RollingUpdate', rollingUpdate } },
  };
  return {
    deployment,
    budget: { ...rollingUpdate, roundUpWithoutSurge: true },
    budgetPlace,
    staging: stagingOf(options),
  };
}

function stagingOf({ partition = 0, paused }: CloneSetRollingUpdate): Staging {
  return { ...(figureOf(partition) > 0 && { partition }), ...(paused && { paused }) };
}

function checkUpdateType(
  { type, rollingUpdate }: NonNullable<Spec['updateStrategy']>,
  isBeta: boolean,
  place: Place,
): void {
  if (type === 'OnDelete') {
    place
      .at('type')
      .error(
        'OnDelete is not supported: a ReplicaSet replaces a deleted pod with an equal one; use a Rollout',
      );
  } else if (type !== undefined && (type === 'RollingUpdate') !== isBeta) {
    const advice = isBeta ? 'set rollingUpdate.podUpdatePolicy' : 'use ReCreate';
    place.at('type').error(`${type} does not exist in this API version; ${advice}`);
  } else if (isBeta) {
    checkUpdatePolicy(rollingUpdate?.podUpdatePolicy, place.at('rollingUpdate', 'podUpdatePolicy'));
  } else {
    checkUpdatePolicy(type, place.at('type'));
  }
}

function checkUpdatePolicy(policy: string | undefined, place: Place): void {
  if (policy === 'InPlaceOnly')
    place.error('InPlaceOnly is not supported: pods are always replaced; use ReCreate');
  if (policy === 'InPlaceIfPossible')
    place.warn('InPlaceIfPossible acts as ReCreate: pods are always replaced');
}

function checkPodManagement(spec: Spec, place: Place): void {
  const refuse = (path: string[], advice: string): void => {
    if (isSet(valueAt(spec, ...path))) place.at(...path).error(`is not supported: ${advice}`);
  };
  refuse(
    ['volumeClaimTemplates'],
    'a ReplicaSet keeps no claim per pod; use an ephemeral volume or a StatefulSet',
  );
  refuse(
    ['lifecycle'],
    "a ReplicaSet cannot wait for hooks; use readiness gates and the containers' preStop",
  );
  refuse(['scaleStrategy', 'podsToDelete'], 'it names live pods; use kubectl delete pod');
  refuse(
    ['scaleStrategy', 'maxUnavailable'],
    "scaling is not throttled; limit its pace in an autoscaler's behavior",
  );
  for (const option of ['disablePVCReuse', 'enablePVCReuse', 'excludePreparingDelete'] as const) {
    if (spec.scaleStrategy?.[option])
      place.at('scaleStrategy', option).warn('has no effect without claim templates or hooks');
  }
}

/** Marks in the template that only the Kruise controller acts on. */
function checkKruiseMarks(template: PodTemplate, place: Place): void {
  const label = 'apps.kruise.io/specified-delete';
  if (template.metadata?.labels?.[label] !== undefined) {
    place.at('metadata', 'labels', label).error('is not supported; use kubectl delete pod');
  }
  listAt(template, 'spec', 'readinessGates').forEach((gate, index) => {
    if (['InPlaceUpdateReady', 'KruisePodReady'].includes(textAt(gate, 'conditionType') ?? '')) {
      place
        .at('spec', 'readinessGates', index)
        .error('is set only by Kruise, so no pod would become ready; remove it');
    }
  });
}
