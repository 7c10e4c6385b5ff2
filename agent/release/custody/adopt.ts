import type { Revision, Subset } from '../../../schemas/types/release.js';
import type { Deployment, PodTemplate, ReplicaSet } from '../../kube/objects.js';
import { selects } from '../../manifests/labels.js';
import { rolloutIdOf } from '../../manifests/revision.js';
import { sameRuntime, withoutRuntime } from '../../spread/placement.js';
import { isHeld, STABLE_REVISION_ANNOTATION, STABLE_SUBSETS_ANNOTATION } from './marks.js';
import { foundRevisionId } from './read-cells.js';
import { runsAsDeclared, samePods, templateOf } from './templates.js';

/** The stable revision of a Deployment that was running before it had a Release. `written` is git's template. */
export function adopt(
  deployment: Deployment,
  owned: ReplicaSet[],
  declared: Revision,
  written: PodTemplate,
): Revision {
  const annotations = deployment.metadata.annotations ?? {};
  const recorded = annotations[STABLE_REVISION_ANNOTATION];
  if (isHeld(deployment) && recorded !== undefined) {
    // Its Release was lost. A held Deployment carries the stable revision, and its cells keep their names.
    const subsets = parseSubsets(annotations[STABLE_SUBSETS_ANNOTATION]) ?? withoutRuntime(declared.subsets);
    return recorded === declared.id
      ? declared
      : { id: recorded, template: deployment.spec.template, subsets };
  }
  const matches = (template: PodTemplate): boolean =>
    runsAsDeclared(withPullPolicies(template, written, declared.template), declared.template);
  const template = fallbackTemplate(deployment, owned, matches(deployment.spec.template));
  const rolloutId = rolloutIdOf(deployment.metadata);
  const isDeclared =
    matches(template) && sameRuntime([], declared.subsets) && (declared.rolloutId ?? rolloutId) === rolloutId;
  return { id: isDeclared ? declared.id : foundRevisionId(template), template, subsets: [], rolloutId };
}

/** Another tool may be holding an unapproved template in a paused Deployment. */
export function obstacleToAdoption(deployment: Deployment): string | undefined {
  if (deployment.spec.paused !== true || isHeld(deployment)) return undefined;
  return 'the Deployment was paused by someone else; finish or undo that rollout, then resume it';
}

/** A selector can change only while the Deployment is gone. The stable pods then come back under the new labels. */
export function fitToSelector(stable: Revision, { spec: { selector, template } }: Deployment): Revision {
  if (selects(selector, stable.template.metadata?.labels)) return stable;
  const metadata = { ...stable.template.metadata, labels: template.metadata?.labels };
  return { ...stable, template: { ...stable.template, metadata } };
}

/** Halfway through a rollout, that is the one that serves most. A rollout of git's own template need only have begun to. */
function fallbackTemplate(
  { spec: { template } }: Deployment,
  owned: ReplicaSet[],
  isDeclared: boolean,
): PodTemplate {
  const available = (replicaSet: ReplicaSet): number => replicaSet.status?.availableReplicas ?? 0;
  const serving = owned
    .filter(available)
    .sort((left, right) => available(right) - available(left))
    .map(templateOf);
  const [most = template] = serving;
  return samePods(most, template) || (isDeclared && serving.some((other) => samePods(other, template)))
    ? template
    : most;
}

/** The default pull policy depends on the image's tag, and a Deployment keeps the one from its first image. */
function withPullPolicies(running: PodTemplate, written: PodTemplate, defaulted: PodTemplate): PodTemplate {
  const spec = { ...running.spec };
  for (const list of ['containers', 'initContainers']) {
    const containersOf = (template: PodTemplate): { imagePullPolicy?: string }[] | undefined =>
      template.spec?.[list] as { imagePullPolicy?: string }[] | undefined;
    spec[list] = containersOf(running)?.map((container, at) =>
      containersOf(written)?.[at]?.imagePullPolicy
        ? container
        : { ...container, imagePullPolicy: containersOf(defaulted)?.[at]?.imagePullPolicy },
    );
  }
  return { ...running, spec };
}

function parseSubsets(text = ''): Subset[] | undefined {
  try {
    const subsets: unknown = JSON.parse(text);
    return Array.isArray(subsets) ? (subsets as Subset[]) : undefined;
  } catch {
    return undefined;
  }
}
