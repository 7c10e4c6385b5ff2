import type { Subset } from '../../schemas/types/release.js';
import { digest, sameData } from '../manifests/digest.js';
import { joinSubset, splitSubset } from './cell-template.js';

/** One plan asks for each many times. */
const placements = new WeakMap<Subset, string>();

/** Names what a subset does to its pods, apart from what they run. A quota is not part of it. */
export function placementOf(subset: Subset): string {
  const placement =
    placements.get(subset) ?? digest({ ...splitSubset(subset).placement, maxReplicas: undefined });
  placements.set(subset, placement);
  return placement;
}

/** Empty for a cell whose pods are the workload's own, with nothing added. */
export function cellPlacementOf(name: string, subsets: Subset[]): string {
  const subset = subsets.find((each) => each.name === name);
  return subset && subset !== bareSubsetOf(subsets) ? placementOf(subset) : '';
}

/**
 * A subset that does nothing to its pods can keep those that ran before the spread, and leave them to the
 * Deployment after it. Not if pods beyond all quotas may need that cell.
 */
export function bareSubsetOf(subsets: Subset[]): Subset | undefined {
  if (subsets.every(({ maxReplicas }) => typeof maxReplicas === 'number')) return undefined;
  return subsets.find((subset) => sameData(subset, { name: subset.name, maxReplicas: subset.maxReplicas }));
}

export function sameRuntime(left: Subset[], right: Subset[]): boolean {
  return sameData(Object.fromEntries(runtimesOf(left)), Object.fromEntries(runtimesOf(right)));
}

/**
 * The subsets for stable pods while git declares another revision. Quotas and placement follow git at once;
 * what the pods run stays as it was approved.
 */
export function inheritPlacement(stable: Subset[], declared: Subset[]): Subset[] {
  const approved = runtimesOf(stable);
  // A subset that comes or goes with its own containers (an image for Arm nodes, say) is part of the release.
  const lacksOneOf = (subsets: Subset[], patched: Map<string, unknown>): boolean =>
    [...patched.keys()].some((name) => !subsets.some((subset) => subset.name === name));
  if (lacksOneOf(declared, approved) || lacksOneOf(stable, runtimesOf(declared))) return stable;
  return declared.map((subset) => joinSubset(splitSubset(subset).placement, approved.get(subset.name)));
}

export function withoutRuntime(subsets: Subset[]): Subset[] {
  return subsets.map((subset) => splitSubset(subset).placement);
}

function runtimesOf(subsets: Subset[]): Map<string, Record<string, unknown>> {
  const runtimes = new Map<string, Record<string, unknown>>();
  for (const subset of subsets) {
    const { runtime } = splitSubset(subset);
    if (runtime) runtimes.set(subset.name, runtime);
  }
  return runtimes;
}
