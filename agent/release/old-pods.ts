import { controllerOf, type ObjectMeta } from '../kube/objects.js';

/** How long past its grace period a pod may linger, as on a lost node, before a release ends without it. */
const PATIENCE_MS = 30_000;

export interface Departure {
  /** The UIDs of the outgoing revisions' ReplicaSets. */
  owners: Set<string>;
  /** Under Recreate two revisions must never overlap, however long that takes. */
  waitForEver: boolean;
  now: number;
}

export function anyPodLeaving(
  pods: { metadata: ObjectMeta }[],
  { owners, waitForEver, now }: Departure,
): boolean {
  return pods.some((pod) => {
    const { deletionTimestamp } = pod.metadata;
    if (deletionTimestamp === undefined || !owners.has(controllerOf(pod)?.uid ?? '')) return false;
    return waitForEver || now < Date.parse(deletionTimestamp) + PATIENCE_MS;
  });
}
