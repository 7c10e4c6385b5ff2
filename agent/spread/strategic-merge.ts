import { type Fields, fieldsAt, isFields, isList, mapFields, valueAt } from '../manifests/data.js';

/** The lists of a pod that merge item by item, and the field that identifies an item. All others are replaced. */
const mergeKeys = new Map([
  ['spec.hostAliases', 'ip'],
  ['spec.imagePullSecrets', 'name'],
  ['spec.resourceClaims', 'name'],
  ['spec.schedulingGates', 'name'],
  ['spec.topologySpreadConstraints', 'topologyKey'],
  ['spec.volumes', 'name'],
  ...['spec.containers', 'spec.initContainers'].flatMap((list): [string, string][] => [
    [list, 'name'],
    [`${list}.env`, 'name'],
    [`${list}.ports`, 'containerPort'],
    [`${list}.volumeDevices`, 'devicePath'],
    [`${list}.volumeMounts`, 'mountPath'],
  ]),
]);

/** `path` holds the field names from the pod down to a list, without indexes. */
export function mergeKeyOf(path: readonly string[]): string | undefined {
  return mergeKeys.get(path.join('.'));
}

/** Applies a strategic-merge patch to a pod. Of the directives it knows `$patch: delete` and `$patch: replace`. */
export function mergePod(pod: Fields, patch: Fields): Fields {
  return mergeMap(pod, patch, []);
}

function merge(original: unknown, patch: unknown, path: string[]): unknown {
  if (patch === null || directiveOf(patch) === 'delete') return undefined;
  if (isList(patch)) return mergeList(isList(original) ? original : [], patch, path);
  return isFields(patch) ? mergeMap(fieldsAt(original), patch, path) : patch;
}

function mergeMap(original: Fields, { $patch: directive, ...patch }: Fields, path: string[]): Fields {
  const base = directive === 'replace' ? {} : original;
  return mapFields({ ...base, ...patch }, (value, key) =>
    Object.hasOwn(patch, key) ? merge(valueAt(base, key), value, [...path, key]) : value,
  );
}

function mergeList(original: unknown[], patch: unknown[], path: string[]): unknown[] {
  const key = mergeKeyOf(path);
  const items = patch.filter((item) => directiveOf(item) === undefined);
  if (key === undefined || patch.some((item) => directiveOf(item) === 'replace')) {
    return items.map((item) => merge(undefined, item, path));
  }
  const deleted = patch.filter((item) => directiveOf(item) === 'delete').map((item) => valueAt(item, key));
  const kept = original.filter((item) => !deleted.includes(valueAt(item, key)));
  const patched = items.map((item) => {
    const index = kept.findIndex((candidate) => valueAt(candidate, key) === valueAt(item, key));
    return { index, value: merge(kept[index], item, path) };
  });
  return interleave(kept, patched);
}

/**
 * Kubernetes' order, which matters for env and init containers: the patch's items keep their order,
 * and an untouched item goes before one only if it stood before it already. New items thus lead.
 */
function interleave(original: unknown[], patched: { index: number; value: unknown }[]): unknown[] {
  const touched = new Set(patched.map(({ index }) => index));
  const untouched = (from: number, to?: number): unknown[] =>
    original.slice(from, to).filter((_, offset) => !touched.has(from + offset));
  const merged: unknown[] = [];
  let next = 0;
  for (const { index, value } of patched) {
    const upTo = Math.max(next, index);
    merged.push(...untouched(next, upTo), value);
    next = upTo;
  }
  return [...merged, ...untouched(next)];
}

function directiveOf(value: unknown): unknown {
  return valueAt(value, '$patch');
}
