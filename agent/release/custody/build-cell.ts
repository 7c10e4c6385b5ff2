import type { Revision } from '../../../schemas/types/release.js';
import type { Deployment, ReplicaSet, StringMap } from '../../kube/objects.js';
import { subsetTemplate } from '../../spread/cell-template.js';
import type { Resize } from '../planner/resize.js';
import {
  CELL_LABEL,
  PLACEMENT_LABEL,
  POD_TEMPLATE_HASH_LABEL,
  REVISION_ANNOTATION,
  SIZE_ANNOTATION,
  SUBSET_ANNOTATION,
} from './marks.js';
import type { LiveCell } from './read-cells.js';

/** Leaves room in a name's 253 characters for the revision, the placement and a number. */
const LONGEST_PREFIX = 225;

/** A cell without a subset differs from its Deployment by the hash label alone, so it can be handed back. */
export function buildCell(
  deployment: Deployment,
  revision: Revision,
  { cell, size }: Resize,
  siblings: LiveCell[],
): ReplicaSet {
  const subset = revision.subsets.find(({ name }) => name === cell.subset);
  const base = subset ? subsetTemplate(revision.template, subset) : revision.template;
  const identity: StringMap = {
    [POD_TEMPLATE_HASH_LABEL]: podTemplateHash(revision, siblings),
    ...(subset && { [PLACEMENT_LABEL]: cell.placement }),
  };
  const labels = { ...base.metadata?.labels, ...identity };
  const membership = subset && { [SUBSET_ANNOTATION]: subset.name };
  const annotations = membership
    ? { ...base.metadata?.annotations, ...membership }
    : base.metadata?.annotations;
  const { name, namespace, uid = '' } = deployment.metadata;
  const { selector, minReadySeconds } = deployment.spec;
  return {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: {
      name: freeName(
        [name.slice(0, LONGEST_PREFIX).replace(/\.$/, ''), revision.id, cell.placement.slice(0, 5)],
        siblings,
      ),
      namespace,
      labels: { ...labels, [CELL_LABEL]: 'true' },
      annotations: { [REVISION_ANNOTATION]: revision.id, [SIZE_ANNOTATION]: String(size), ...membership },
      ownerReferences: [
        { apiVersion: 'apps/v1', kind: 'Deployment', name, uid, controller: true, blockOwnerDeletion: true },
      ],
    },
    spec: {
      replicas: size,
      minReadySeconds,
      selector: { ...selector, matchLabels: { ...selector.matchLabels, ...identity } },
      template: { ...base, metadata: { ...base.metadata, labels, annotations } },
    },
  };
}

/** All cells of a revision share one value, which an adopted ReplicaSet brings with it. */
function podTemplateHash(revision: Revision, siblings: LiveCell[]): string {
  const sibling = siblings.find((cell) => cell.revision === revision.id);
  return sibling?.replicaSet.spec.template.metadata?.labels?.[POD_TEMPLATE_HASH_LABEL] ?? revision.id;
}

/** The same cell always gets the same name, so a create that is repeated cannot make two. */
function freeName(parts: string[], siblings: LiveCell[]): string {
  const stem = parts.filter((part) => part !== '').join('-');
  const taken = new Set(siblings.map(({ name }) => name));
  let name = stem;
  for (let number = 2; taken.has(name); number += 1) name = `${stem}-${number}`;
  return name;
}
