import { listAt, textAt, valueAt } from '../data.js';
import type { Manifest } from '../manifest.js';
import { type NamedRoute, type Routed, titleOf } from './routed.js';

const awsAuth = 'alb.ingress.kubernetes.io/auth-type';

/** Refuses what would let diverted requests past a login or a policy that is declared outside the route. */
export function checkProtection(
  { routing, gate }: Routed,
  { manifest, place }: NamedRoute,
  service: Manifest | undefined,
  objects: Manifest[],
): void {
  const { kind } = manifest.object;
  const auth = textAt(service?.object, 'metadata', 'annotations', awsAuth) ?? 'none';
  if (kind === 'Ingress' && routing.ingress?.classType === 'aws-alb' && auth !== 'none')
    place.error(`would lose the Service's ${awsAuth} in a split; move its auth annotations to the Ingress`);
  if (kind !== 'HTTPRoute' || !gate.steps.some(({ route }) => route?.matches)) return;
  for (const policy of objects.filter((object) => targetsRuleOf(object, manifest))) {
    place.error(
      `gets new rules for the matches, which the ${titleOf(policy)} would not cover; attach it to the whole route`,
    );
  }
}

function targetsRuleOf({ object, namespace }: Manifest, route: Manifest): boolean {
  return (
    namespace === route.namespace &&
    [valueAt(object, 'spec', 'targetRef'), ...listAt(object, 'spec', 'targetRefs')].some(
      (target) =>
        textAt(target, 'kind') === 'HTTPRoute' &&
        textAt(target, 'name') === route.object.metadata.name &&
        textAt(target, 'sectionName') !== undefined,
    )
  );
}
