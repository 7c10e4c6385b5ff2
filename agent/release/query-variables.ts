import type { Variables } from '../gates/query.js';
import type { ObjectMeta } from '../kube/objects.js';
import { type Cell, hashOf } from './planner/cell.js';

/** Kubernetes cuts a ReplicaSet's name and the hyphen after it to this, and adds five characters. */
const LONGEST_POD_PREFIX = 58;

export function variablesOf(
  { name, namespace }: ObjectMeta,
  target: string,
  stable: string,
  cells: Cell[],
): Variables {
  const prefixesOf = (revision: string): string[] =>
    cells
      .filter((cell) => cell.revision === revision && cell.size > 0)
      .map((cell) => `${cell.name}-`.slice(0, LONGEST_POD_PREFIX));
  const [canary, others] = [prefixesOf(target), prefixesOf(stable)];
  // A long workload name leaves no room for the revision, and a pattern would then take in both.
  const areDistinct = !canary.some((prefix) => others.includes(prefix));
  const pattern = (prefixes: string[]): string | undefined =>
    areDistinct && prefixes.length > 0
      ? `(${prefixes.join('|').replaceAll('.', '\\.')})[a-z0-9]{5}`
      : undefined;
  return {
    namespace,
    workload: name,
    revision: target,
    canaryHash: hashOf(target, cells),
    stableHash: hashOf(stable, cells),
    canaryPods: pattern(canary),
    stablePods: pattern(others),
  };
}
