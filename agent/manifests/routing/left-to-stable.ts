import type { Routing } from '../../../schemas/types/release.js';
import { stepSize } from '../../release/step-size.js';
import { leadsTo, routesOf } from '../../traffic/providers/index.js';
import { listAt, textAt } from '../data.js';
import type { Manifest } from '../manifest.js';
import { type Routed, titleOf } from './routed.js';

const TOLERATED_LOAD = 2;
const routeKinds = [
  'networking.k8s.io/Ingress',
  'gateway.networking.k8s.io/HTTPRoute',
  'networking.istio.io/VirtualService',
];

/** `siblings` are the routings of one Service. */
export function warnOfLeftOut(siblings: [Routed, ...Routed[]], objects: Manifest[]): void {
  const [first] = siblings;
  const named = siblings
    .flatMap(({ routing }) => routesOf(routing))
    .map(({ kind, name }) => `${kind} ${first.namespace}/${name}`);
  for (const route of objects.filter(({ group, object }) => routeKinds.includes(`${group}/${object.kind}`))) {
    if (named.includes(`${route.object.kind} ${route.key}`) || !reaches(route, first)) continue;
    first.place
      .at('service')
      .warn(
        `is also behind the ${titleOf(route)} at ${route.place.reference}, which no routing names: the steps do not apply to its requests`,
      );
  }
}

function reaches({ object, namespace }: Manifest, routed: Routed): boolean {
  const { service } = routed.routing;
  if (namespace !== routed.namespace) {
    return listAt(object, 'spec', 'rules')
      .flatMap((rule) => listAt(rule, 'backendRefs'))
      .some((ref) => textAt(ref, 'name') === service && textAt(ref, 'namespace') === routed.namespace);
  }
  // This class sees plain backends and those in annotations.
  const routing: Routing = {
    ...routed.routing,
    ingress: { name: object.metadata.name, classType: 'aws-alb' },
  };
  return leadsTo(object, routing) || textAt(object, 'spec', 'defaultBackend', 'service', 'name') === service;
}

/** A partition step takes stable pods away, whether or not it takes their requests too. */
export function warnOfOverload({ gate, spec, steps }: Routed): void {
  if (gate.style !== undefined) return;
  // Under an autoscaler only percentages can be judged.
  const declared = spec.deployment.spec.replicas;
  const replicas = declared ?? 100;
  gate.steps.forEach(({ route, replicas: amount }, index) => {
    if (route === undefined || (declared === undefined && typeof amount === 'number')) return;
    const pods = Math.max(1, replicas - stepSize(gate, index + 1, replicas));
    const share = 100 - (route.weight ?? 0);
    if (share * replicas <= TOLERATED_LOAD * 100 * pods) return;
    const left = declared === undefined ? `${pods}% of the pods` : `${pods} of ${replicas} pods`;
    steps.at(index).warn(`leaves up to ${share}% of the requests to ${left}; route more, or replace fewer`);
  });
}
