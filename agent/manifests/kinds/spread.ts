import type { SpreadOptions, Subset } from '../../../schemas/types/release.js';
import type { SpreadSubset, WorkloadSpreadManifest } from '../../../schemas/types/workload-spread.js';
import { checkSchema } from '../check-schema.js';
import { isSet, mapFields } from '../data.js';
import { ROUNDING } from '../labels.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';
import { figureOf } from './amount.js';
import { checkUnique } from './pod-template.js';
import { readPatch } from './subset-patch.js';
import { checkPreferredTerms, checkRequiredTerm, checkTolerations } from './subset-placement.js';
import { refuseMisplaced } from './versions.js';

const alphaNames = { required: 'requiredNodeSelectorTerm', preferred: 'preferredNodeSelectorTerms' } as const;
const betaNames = { required: 'requiredNodeSelector', preferred: 'preferredNodeSelector' } as const;

export interface Spread {
  subsets: Subset[];
  options: SpreadOptions;
}

export function readSpread(manifest: Manifest): Spread | undefined {
  const spread = checkSchema('workload-spread.json', manifest);
  if (spread === undefined) return undefined;
  const { subsets } = spread.spec;
  const place = manifest.place.at('spec');
  if (spread.spec.targetFilter !== undefined)
    place.at('targetFilter').error('is not supported: all pods of a Deployment have one template; remove it');
  checkUnique(subsets, ['name'], place.at('subsets'));
  checkQuotas(subsets, place.at('subsets'));
  checkScheduleStrategy(spread.spec, place);

  const annotation = 'workloadspread.kruise.io/ignore-patch-existing-pods-metadata';
  if (spread.metadata.annotations?.[annotation] === 'true') {
    manifest.place
      .at('metadata', 'annotations', annotation)
      .warn('has no effect: running pods are replaced, never patched');
  }
  const rescheduleSeconds = spread.spec.scheduleStrategy?.adaptive?.rescheduleCriticalSeconds ?? 0;
  return {
    subsets: subsets.map((subset, index) => readSubset(subset, manifest.version, place.at('subsets', index))),
    options: {
      ...(roundsEvenly(spread, manifest.place.at('metadata', 'annotations')) && { evenRounding: true }),
      ...(rescheduleSeconds > 0 && { rescheduleSeconds }),
    },
  };
}

function roundsEvenly(
  { metadata: { annotations = {} }, spec }: WorkloadSpreadManifest,
  place: Place,
): boolean {
  const rounding = annotations[ROUNDING] ?? 'up';
  if (rounding !== 'even' && rounding !== 'up') place.at(ROUNDING).error('must be even or up');
  if (rounding !== 'even') return false;
  const inPercent = spec.subsets.some(({ maxReplicas }) => typeof maxReplicas === 'string');
  if (!inPercent) place.at(ROUNDING).warn('has no effect: no subset has a percentage');
  return inPercent;
}

function readSubset(subset: SpreadSubset, version: string, place: Place): Subset {
  const [names, other] = version === 'v1beta1' ? [betaNames, alphaNames] : [alphaNames, betaNames];
  refuseMisplaced(
    subset,
    { [other.required]: `write ${names.required}`, [other.preferred]: `write ${names.preferred}` },
    place,
  );
  const [required, preferred] = [subset[names.required], subset[names.preferred]];
  if (required !== undefined) checkRequiredTerm(required, place.at(names.required));
  checkPreferredTerms(preferred ?? [], place.at(names.preferred));
  checkTolerations(subset.tolerations ?? [], place.at('tolerations'));

  const placement = {
    requiredNodeSelectorTerm: required,
    preferredNodeSelectorTerms: preferred,
    tolerations: subset.tolerations,
    patch: readPatch(subset.patch ?? {}, place.at('patch')),
  };
  const { name, maxReplicas } = subset;
  return {
    name,
    ...(maxReplicas !== undefined && { maxReplicas }),
    ...mapFields(placement, (value) => (isSet(value) ? value : undefined)),
  };
}

function checkQuotas(subsets: SpreadSubset[], place: Place): void {
  const quotas = subsets.flatMap(({ maxReplicas }) => maxReplicas ?? []);
  const odd = subsets.findIndex(
    ({ maxReplicas }) => maxReplicas !== undefined && typeof maxReplicas !== typeof quotas[0],
  );
  if (odd >= 0) {
    place.at(odd, 'maxReplicas').error('mixes counts and percentages; use one of them for all subsets');
    return;
  }
  if (typeof quotas[0] !== 'string') return;
  const sum = quotas.reduce<number>((total, quota) => total + figureOf(quota), 0);
  if (sum > 100) {
    place.error(`have percentages that add up to ${sum}%, more than 100%`);
  } else if (sum < 100 && subsets.at(-1)?.maxReplicas !== undefined) {
    place.error(
      `have percentages that add up to ${sum}%; make them 100%, or leave the last subset without maxReplicas`,
    );
  }
}

function checkScheduleStrategy(
  { scheduleStrategy = {}, subsets }: WorkloadSpreadManifest['spec'],
  spec: Place,
): void {
  const { type, adaptive } = scheduleStrategy;
  const place = spec.at('scheduleStrategy');
  if (type === 'Adaptive' && !isSet(adaptive?.rescheduleCriticalSeconds)) {
    place.at('type').warn('Adaptive acts as Fixed without rescheduleCriticalSeconds, as in Kruise');
  }
  if (adaptive === undefined) return;
  if (type !== 'Adaptive') place.at('adaptive').error('needs type Adaptive');
  if (adaptive.disableSimulationSchedule)
    place.at('adaptive', 'disableSimulationSchedule').warn('has no effect, as in Kruise');
  if (type === 'Adaptive' && subsets.length > 1 && subsets.at(-1)?.maxReplicas !== undefined) {
    spec
      .at('subsets', subsets.length - 1, 'maxReplicas')
      .error('may not be set on the last subset of an adaptive spread');
  }
}
