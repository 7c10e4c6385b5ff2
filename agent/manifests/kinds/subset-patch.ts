import type { Subset } from '../../../schemas/types/release.js';
import type { Deployment, PodTemplate } from '../../kube/objects.js';
import { subsetTemplate } from '../../spread/cell-template.js';
import { mergeKeyOf, mergePod } from '../../spread/strategic-merge.js';
import { templateFaults } from '../check-schema.js';
import {
  type Fields,
  fieldsAt,
  isFields,
  isList,
  isSet,
  listAt,
  mapFields,
  textAt,
  valueAt,
  withoutKeys,
} from '../data.js';
import { checkLabelsAndAnnotations, selects } from '../labels.js';
import type { Place } from '../place.js';
import { suggestion } from '../spelling.js';
import { checkPodSpec } from './pod-template.js';

/** Checks a subset's patch by itself, and returns it without nulls. */
export function readPatch(written: Fields, place: Place): Fields {
  // Go clients write `creationTimestamp: null` into every metadata block.
  const patch = mapFields(written, (value, key) =>
    key === 'metadata' && isFields(value) ? withoutKeys(value, ['creationTimestamp']) : value,
  );
  checkFrame(patch, place);
  for (const [key, value] of Object.entries(patch)) checkDirectives(value, [key], place.at(key));
  checkLabelsAndAnnotations(fieldsAt(mergePod({}, patch), 'metadata'), place.at('metadata'));
  checkPodSpec(fieldsAt(patch, 'spec'), place.at('spec'));
  return mapFields(patch, (value) => (isSet(value) ? explicitDeletes(value) : undefined));
}

/** A null would not survive being stored in a Release, nor count in a digest. */
function explicitDeletes(value: unknown): unknown {
  if (value === null) return { $patch: 'delete' };
  if (isList(value)) return value.map(explicitDeletes);
  return isFields(value) ? mapFields(value, explicitDeletes) : value;
}

/** The top two levels. A directive there could swap the containers without changing the revision. */
function checkFrame(patch: Fields, place: Place): void {
  const allowOnly = (fields: Fields, allowed: string[], at: Place): void => {
    for (const key of Object.keys(withoutKeys(fields, allowed))) {
      at.at(key).error(
        `cannot be patched${suggestion(key, allowed) || `; only ${allowed.join(' and ')} can`}`,
      );
    }
  };
  allowOnly(patch, ['metadata', 'spec'], place);
  allowOnly(fieldsAt(patch, 'metadata'), ['labels', 'annotations'], place.at('metadata'));
  for (const key of ['metadata', 'spec']) {
    if (Object.hasOwn(patch, key) && !isFields(patch[key])) place.at(key).error('must be a map');
  }
  const spec = fieldsAt(patch, 'spec');
  if (spec.$patch !== undefined)
    place.at('spec', '$patch').error('is not supported on the whole spec; patch its fields one by one');
  if (spec.ephemeralContainers !== undefined)
    place.at('spec', 'ephemeralContainers').error('cannot be set on a new pod');
}

function checkDirectives(value: unknown, path: string[], place: Place): void {
  if (isList(value)) {
    value.forEach((item, index) => {
      checkItem(item, mergeKeyOf(path), place.at(index));
      checkDirectives(item, path, place.at(index));
    });
  }
  for (const [key, member] of Object.entries(fieldsAt(value))) {
    if (!key.startsWith('$')) checkDirectives(member, [...path, key], place.at(key));
    else if (key !== '$patch')
      place.at(key).error('is not supported; use null, $patch: delete or $patch: replace');
    else if (member !== 'delete' && member !== 'replace') place.at(key).error('must be delete or replace');
  }
}

function checkItem(item: unknown, mergeKey: string | undefined, place: Place): void {
  const directive = valueAt(item, '$patch');
  if (item === null) {
    place.error('may not be empty');
  } else if (directive === 'replace') {
    if (Object.keys(fieldsAt(item)).length > 1)
      place.error('replaces the whole list, so $patch: replace must be an item of its own');
  } else if (mergeKey === undefined) {
    if (directive === 'delete')
      place.error('cannot be deleted: a patch replaces this list, so write the items that stay');
  } else if (!['string', 'number'].includes(typeof valueAt(item, mergeKey))) {
    place.error(`needs ${mergeKey}, by which this list is merged`);
  }
}

/** Tries the patch on the workload's template. */
export function checkPatchFits(subset: Subset, { spec }: Deployment, place: Place): void {
  const template = subsetTemplate(spec.template, subset);
  if (
    selects(spec.selector, spec.template.metadata?.labels) &&
    !selects(spec.selector, template.metadata?.labels)
  ) {
    place.at('metadata', 'labels').error("would take the pods out of the workload's selector");
  }
  const containers = ['containers', 'initContainers'];
  const known = containers
    .flatMap((list) => listAt(spec.template.spec, list))
    .flatMap((item) => textAt(item, 'name') ?? []);
  for (const { path, message } of templateFaults(template).filter(({ path }) => path[0] === 'spec')) {
    const [, list, index, field] = path;
    const name = textAt(listAt(template.spec, String(list))[Number(index)], 'name') ?? '';
    if (field === 'image' && !known.includes(name)) {
      place
        .at('spec', String(list))
        .error(`adds a container ${name} without an image${suggestion(name, known)}`);
    } else {
      place.error(`leaves an invalid pod: ${path.join('.')} ${message}`);
    }
  }
  checkStillRuns(spec.template, template, place.at('spec'));
  for (const volume of listAt(template.spec, 'volumes').filter(
    (item) => Object.keys(fieldsAt(item)).length > 2,
  )) {
    place
      .at('spec', 'volumes')
      .error(`leaves the volume ${textAt(volume, 'name') ?? ''} with two sources; set the old one to null`);
  }
}

/** Only what the patch is to blame for. */
function checkStillRuns(before: PodTemplate, after: PodTemplate, place: Place): void {
  const policy = textAt(after.spec, 'restartPolicy') ?? 'Always';
  if (policy !== 'Always' && policy !== textAt(before.spec, 'restartPolicy'))
    place.at('restartPolicy').error('must be Always for the pods of a ReplicaSet');
  const alreadyMissing = missingVolumes(before);
  for (const name of missingVolumes(after).filter((each) => !alreadyMissing.includes(each)))
    place.error(`leaves a mount of the volume ${name}, which the pod does not have`);
}

function missingVolumes({ spec }: PodTemplate): string[] {
  const namesIn = (items: unknown[]): string[] => items.flatMap((item) => textAt(item, 'name') ?? []);
  const containers = [...listAt(spec, 'containers'), ...listAt(spec, 'initContainers')];
  const volumes = namesIn(listAt(spec, 'volumes'));
  return namesIn(containers.flatMap((each) => listAt(each, 'volumeMounts'))).filter(
    (name) => !volumes.includes(name),
  );
}
