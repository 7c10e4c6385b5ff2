import type { Run, Staging } from '../../../schemas/types/release.js';
import { countOf } from '../amount.js';

/** The pods that a CloneSet's partition keeps at the stable revision. Undefined if it does not hold this release. */
export function podsKeptOld(run: Run, staging: Staging | undefined, replicas: number): number | undefined {
  const partition = run.gate || run.switched ? undefined : staging?.partition;
  return partition === undefined ? undefined : partitionSize(partition, replicas);
}

export function partitionSize(partition: number | string, replicas: number): number {
  const updatesOne = typeof partition === 'string' && Number.parseInt(partition, 10) < 100 && replicas > 1;
  return Math.min(countOf(partition, replicas, Math.ceil), updatesOne ? replicas - 1 : replicas);
}
