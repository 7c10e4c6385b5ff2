import type { Subset } from '../../schemas/types/release.js';
import type { PodTemplate } from '../kube/objects.js';
import { type Fields, fieldsAt, isSet, listAt, valueAt, withoutKeys } from '../manifests/data.js';
import { mergePod } from './strategic-merge.js';

const required = 'requiredDuringSchedulingIgnoredDuringExecution';
const preferred = 'preferredDuringSchedulingIgnoredDuringExecution';

/** The parts of a pod spec that decide what runs, and directives on them, such as `$setElementOrder/containers`. */
const runtimeField = /^(?:\$\w+\/)?(?:containers|initContainers|volumes)$/;

/** The template of a subset's pods. As in Kruise, the patch comes last and so may undo the placement. */
export function subsetTemplate(template: PodTemplate, subset: Subset): PodTemplate {
  const placed = { ...template, spec: placedSpec(template.spec ?? {}, subset) };
  const patched = mergePod(placed, subset.patch ?? {});
  const spec = fieldsAt(patched, 'spec');
  // A priority left over from another class would have every pod refused.
  const keepsClass = spec.priorityClassName === template.spec?.priorityClassName;
  return structuredClone({ ...patched, spec: keepsClass ? spec : withoutKeys(spec, ['priority']) });
}

function placedSpec(spec: Fields, subset: Subset): Fields {
  const { tolerations = [], preferredNodeSelectorTerms = [], requiredNodeSelectorTerm } = subset;
  const placed = { ...spec };
  if (tolerations.length > 0) placed.tolerations = [...listAt(spec, 'tolerations'), ...tolerations];

  const own = fieldsAt(spec, 'affinity', 'nodeAffinity');
  const added: Fields = {};
  if (preferredNodeSelectorTerms.length > 0)
    added[preferred] = [...listAt(own, preferred), ...preferredNodeSelectorTerms];
  if (requiredNodeSelectorTerm !== undefined) {
    added[required] = {
      nodeSelectorTerms: narrowed(listAt(own, required, 'nodeSelectorTerms'), requiredNodeSelectorTerm),
    };
  }
  if (isSet(added)) placed.affinity = { ...fieldsAt(spec, 'affinity'), nodeAffinity: { ...own, ...added } };
  return placed;
}

/** Terms are alternatives, so the subset's goes into each of them; beside them it would widen the choice. */
function narrowed(terms: unknown[], extra: Fields): Fields[] {
  return (terms.length > 0 ? terms : [{}]).map((term) => {
    const lists = ['matchExpressions', 'matchFields'].map(
      (list) => [list, [...listAt(term, list), ...listAt(extra, list)]] as const,
    );
    return Object.fromEntries(lists.filter(([, requirements]) => requirements.length > 0));
  });
}

/**
 * Parts a subset into `runtime`, the patch on containers and volumes, which belongs to a revision and
 * passes its gates, and `placement`, all the rest, which applies at once to every revision.
 */
export function splitSubset(subset: Subset): {
  placement: Subset;
  runtime: Record<string, unknown> | undefined;
} {
  const spec = fieldsAt(subset.patch, 'spec');
  const keys = Object.keys(spec).filter((key) => runtimeField.test(key));
  return {
    placement: withPatchSpec(subset, withoutKeys(spec, keys)),
    runtime:
      keys.length > 0
        ? { spec: Object.fromEntries(keys.map((key) => [key, valueAt(spec, key)])) }
        : undefined,
  };
}

export function joinSubset(placement: Subset, runtime: Record<string, unknown> | undefined): Subset {
  return withPatchSpec(placement, { ...fieldsAt(placement.patch, 'spec'), ...fieldsAt(runtime, 'spec') });
}

function withPatchSpec({ patch: original = {}, ...subset }: Subset, spec: Fields): Subset {
  const patch = { ...withoutKeys(original, ['spec']), ...(isSet(spec) && { spec }) };
  return isSet(patch) ? { ...subset, patch } : subset;
}
