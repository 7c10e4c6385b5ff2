import type { Revision } from '../../../schemas/types/release.js';
import type { Deployment, ReplicaSet } from '../../kube/objects.js';
import { withoutRuntime } from '../../spread/placement.js';
import { isHeld, STABLE_REVISION_ANNOTATION } from './marks.js';
import { foundRevisionId } from './read-cells.js';
import { samePods, templateOf } from './templates.js';

/** The stable revision of a Deployment that was running before it had a Release. */
export function adopt(deployment: Deployment, owned: ReplicaSet[], declared: Revision): Revision {
  const { template } = deployment.spec;
  const recorded = deployment.metadata.annotations?.[STABLE_REVISION_ANNOTATION];
  if (isHeld(deployment) && recorded !== undefined) {
    // Its Release was lost. A held Deployment carries the stable template, and its cells keep their names.
    return recorded === declared.id
      ? declared
      : { id: recorded, template, subsets: withoutRuntime(declared.subsets) };
  }
  if (samePods(template, declared.template)) {
    return { id: foundRevisionId(template), template: declared.template, subsets: [] };
  }
  // In a rollout that is stuck, the template to fall back on is the one that serves.
  const available = (replicaSet: ReplicaSet): number => replicaSet.status?.availableReplicas ?? 0;
  const serving = owned.filter(available).sort((left, right) => available(right) - available(left))[0];
  const stable = serving && !samePods(templateOf(serving), template) ? templateOf(serving) : template;
  return { id: foundRevisionId(stable), template: stable, subsets: [] };
}

/** Another tool may be holding an unapproved template in a paused Deployment. */
export function obstacleToAdoption(deployment: Deployment): string | undefined {
  if (deployment.spec.paused !== true || isHeld(deployment)) return undefined;
  return 'the Deployment was paused by someone else; finish or undo that rollout, then resume it';
}
