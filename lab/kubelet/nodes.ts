export interface LabNode {
  name: string;
  labels?: Record<string, string>;
  taints?: { key: string; value?: string; effect: string }[];
  /** Overrides single resources of the roomy default, such as `{ pods: '3' }`. */
  capacity?: Record<string, string>;
}

const ROOMY = { pods: '500', cpu: '1000', memory: '4Ti', 'ephemeral-storage': '10Ti' };

function poolNode(pool: string, zone: string): LabNode {
  return { name: `${pool}-${zone}`, labels: { 'biz.type': pool, 'topology.kubernetes.io/zone': zone } };
}

export const DEFAULT_NODES = [
  poolNode('common', 'a'),
  poolNode('common', 'b'),
  poolNode('spot', 'a'),
  poolNode('spot', 'b'),
  poolNode('spot', 'c'),
];

/** A ready Node. Posting one to `/api/v1/nodes` adds it to a running lab. */
export function nodeManifest({ name, labels, taints, capacity }: LabNode): object {
  const resources = { ...ROOMY, ...capacity };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels } },
    spec: { taints },
    status: {
      capacity: resources,
      allocatable: resources,
      conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady' }],
    },
  };
}
