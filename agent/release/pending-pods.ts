import type { Logger } from 'pino';
import type { KubeClient } from '../kube/client.js';
import { controllerOf, type KubeObject } from '../kube/objects.js';
import { PODS } from '../kube/resources.js';
import { WatchCache } from '../kube/watch-cache.js';
import { POD_TEMPLATE_HASH_LABEL } from './custody/marks.js';
import type { Cell } from './planner/cell.js';

interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
}

export interface PendingPod extends KubeObject {
  status?: { conditions?: Condition[] };
}

const LONGEST_REASON = 400;

/** Running pods are not watched: there are many, and their ReplicaSets count them. */
export function watchPendingPods(
  client: KubeClient,
  log: Logger,
  onChange: (replicaSet: string) => void,
): WatchCache<PendingPod> {
  return new WatchCache<PendingPod>(client, PODS, {
    log,
    trim,
    labelSelector: POD_TEMPLATE_HASH_LABEL,
    fieldSelector: 'status.phase=Pending',
    indexBy: (pod) => controllerOf(pod)?.uid,
    onChange: (pod) => {
      onChange(`${pod.metadata.namespace ?? ''}/${controllerOf(pod)?.name ?? ''}`);
    },
  });
}

export function countPending(pods: PendingPod[]): Pick<Cell, 'pending' | 'unschedulable'> {
  const live = pods.filter(({ metadata }) => metadata.deletionTimestamp === undefined);
  const unschedulable = live.flatMap(({ metadata, status }) =>
    (status?.conditions ?? []).filter(isUnschedulable).map(({ lastTransitionTime, message = '' }) => ({
      since: Date.parse(lastTransitionTime ?? metadata.creationTimestamp ?? ''),
      // What follows the first sentence is about preemption.
      reason: message.replace(/\. (?:no new claims|preemption).*/s, '').slice(0, LONGEST_REASON),
    })),
  );
  return {
    pending: live.length,
    unschedulable: unschedulable.sort((left, right) => left.since - right.since),
  };
}

function isUnschedulable({ type, status, reason }: Condition): boolean {
  return type === 'PodScheduled' && status === 'False' && reason === 'Unschedulable';
}

function trim({ apiVersion, kind, metadata, status }: PendingPod): PendingPod {
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, ownerReferences } =
    metadata;
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp,
      deletionTimestamp,
      ownerReferences,
    },
    status: { conditions: status?.conditions?.filter(isUnschedulable) },
  };
}
