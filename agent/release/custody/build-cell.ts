import type { PodMetadata, Revision } from '../../../schemas/types/release.js';
import type { Deployment, KubeObject, PodTemplate, ReplicaSet, StringMap } from '../../kube/objects.js';
import { subsetTemplate } from '../../spread/cell-template.js';
import { type Cell, hashOf } from '../planner/cell.js';
import type { Resize } from '../planner/resize.js';
import { controlledBy } from './anchor.js';
import {
  CELL_LABEL,
  EXTRA_LABEL,
  PLACEMENT_LABEL,
  POD_TEMPLATE_HASH_LABEL,
  REVISION_ANNOTATION,
  SIZE_ANNOTATION,
  SUBSET_ANNOTATION,
  WORKLOAD_ANNOTATION,
} from './marks.js';
import type { LiveCell } from './read-cells.js';

export interface Family {
  deployment: Deployment;
  /** The owner of extra cells. */
  anchor: KubeObject | undefined;
  cells: LiveCell[];
}

/** Leaves room in a name's 253 characters for the revision, the placement and a number. */
const LONGEST_PREFIX = 220;

/** A cell that is in no subset and not extra differs from its Deployment by the hash alone, so it can be handed back. */
export function buildCell(
  family: Family,
  revision: Revision,
  { cell, size }: Resize,
  patch?: PodMetadata,
): ReplicaSet {
  const { deployment, anchor = deployment, cells } = family;
  const subset =
    cell.placement === '' ? undefined : revision.subsets.find(({ name }) => name === cell.subset);
  const identity: StringMap = {
    [POD_TEMPLATE_HASH_LABEL]: hashOf(revision.id, cells),
    ...(subset && { [PLACEMENT_LABEL]: cell.placement }),
    ...(cell.extra && { [EXTRA_LABEL]: 'true' }),
  };
  const membership = subset && { [SUBSET_ANNOTATION]: subset.name };
  const base = subset ? subsetTemplate(revision.template, subset) : revision.template;
  const template = withMetadata(withMetadata(base, patch), { labels: identity, annotations: membership });
  const labels = template.metadata?.labels;
  const { selector, minReadySeconds } = deployment.spec;
  return {
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: {
      name: freeName(deployment.metadata.name, cell, cells),
      namespace: deployment.metadata.namespace,
      labels: { ...labels, [CELL_LABEL]: 'true' },
      annotations: {
        [REVISION_ANNOTATION]: revision.id,
        [SIZE_ANNOTATION]: String(size),
        ...membership,
        ...(cell.extra && { [WORKLOAD_ANNOTATION]: deployment.metadata.name }),
      },
      ownerReferences: controlledBy(cell.extra ? anchor : deployment),
    },
    spec: {
      replicas: size,
      minReadySeconds,
      selector: cell.extra
        ? { matchLabels: labels }
        : { ...selector, matchLabels: { ...selector.matchLabels, ...identity } },
      template,
    },
  };
}

function withMetadata(template: PodTemplate, { labels, annotations }: PodMetadata = {}): PodTemplate {
  const { metadata = {} } = template;
  return {
    ...template,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...labels },
      annotations: annotations ? { ...metadata.annotations, ...annotations } : metadata.annotations,
    },
  };
}

/** The same cell always gets the same name, so a create that is repeated cannot make two. */
function freeName(workload: string, { extra, revision, placement }: Cell, siblings: LiveCell[]): string {
  const parts = [
    workload.slice(0, LONGEST_PREFIX).replace(/\.$/, ''),
    extra ? 'canary' : '',
    revision,
    placement.slice(0, 5),
  ];
  const stem = parts.filter((part) => part !== '').join('-');
  const taken = new Set(siblings.map(({ name }) => name));
  let name = stem;
  for (let number = 2; taken.has(name); number += 1) name = `${stem}-${number}`;
  return name;
}
