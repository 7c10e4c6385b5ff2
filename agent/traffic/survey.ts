import type { Routing, Traffic } from '../../schemas/types/release.js';
import {
  controllerOf,
  type KubeObject,
  type ObjectMeta,
  type Service,
  type StringMap,
} from '../kube/objects.js';
import { selects } from '../manifests/labels.js';
import { isNamed, isService } from './overlay.js';
import { routesOf } from './providers/index.js';

export type Survey = Pick<Traffic, 'objects' | 'pinnedServices'> | { problem: string };

export interface Terrain {
  routings: Routing[];
  /** The Services and routes of the namespace that git declares and the cluster has accepted. */
  declared: KubeObject[];
  podLabels: StringMap | undefined;
  /** The UIDs of the workload's ReplicaSets. */
  owners: Set<string>;
  /** The running pods that each of `servicesSelecting` selects. */
  podsBehind: Map<string, { metadata: ObjectMeta }[]>;
}

export function servicesSelecting(declared: KubeObject[], podLabels: StringMap | undefined): Service[] {
  return declared
    .filter(isService)
    .filter(
      ({ spec: { selector = {} } = {} }) =>
        Object.keys(selector).length > 0 && selects({ matchLabels: selector }, podLabels),
    );
}

/** What a routing step will change. It pins every Service that selects this workload alone. */
export function survey({ routings, declared, podLabels, owners, podsBehind }: Terrain): Survey {
  const named = routings.flatMap((routing) => [
    { group: '', kind: 'Service', name: routing.service },
    ...routesOf(routing),
  ]);
  const missing = named.find((reference) => !declared.some((object) => isNamed(object, reference)));
  if (missing)
    return {
      problem: `${missing.kind} ${missing.name} has not been applied from git, so no request can be routed`,
    };

  const strangerBehind = (service: string): string | undefined =>
    podsBehind
      .get(service)
      ?.find((pod) => !pod.metadata.deletionTimestamp && !owners.has(controllerOf(pod)?.uid ?? ''))?.metadata
      .name;
  const pinning = routings.filter((routing) => !routing.withoutCanaryService).map(({ service }) => service);
  const shared = pinning.find(strangerBehind);
  if (shared !== undefined) {
    return {
      problem: `Service ${shared} also selects pod ${strangerBehind(shared) ?? ''} of another workload, which a pin would cut off`,
    };
  }

  const others = servicesSelecting(declared, podLabels).map(({ metadata }) => metadata.name);
  const pinnedServices =
    pinning.length > 0 ? [...new Set([...pinning, ...others.filter((name) => !strangerBehind(name))])] : [];
  const references = [...named, ...pinnedServices.map((name) => ({ group: '', kind: 'Service', name }))];
  return {
    pinnedServices,
    objects: declared.filter((object) => references.some((reference) => isNamed(object, reference))),
  };
}
