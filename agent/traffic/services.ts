import type { Service, StringMap } from '../kube/objects.js';
import { POD_TEMPLATE_HASH_LABEL } from '../release/custody/marks.js';
import { canaryServiceName } from './diversion.js';
import { copiedMetadata } from './providers/copied-metadata.js';

export function pinned(service: Service, hash: string | undefined): Service {
  if (hash === undefined) return service;
  return {
    ...service,
    spec: { ...service.spec, selector: { ...service.spec?.selector, [POD_TEMPLATE_HASH_LABEL]: hash } },
  };
}

/** Only routes lead to it, so it gets no load balancer and none of the original's addresses. */
export function canaryService(service: Service, canaryLabels: StringMap): Service {
  const { selector = {}, ports = [], clusterIP, ...rest } = service.spec ?? {};
  const relevant = Object.entries(canaryLabels).filter(
    ([key]) => key in selector || key === POD_TEMPLATE_HASH_LABEL,
  );
  const kept = Object.entries(rest).filter(([field]) => COPIED_FIELDS.has(field));
  return {
    apiVersion: service.apiVersion,
    kind: service.kind,
    metadata: copiedMetadata(service, canaryServiceName(service.metadata.name)),
    spec: {
      ...Object.fromEntries(kept),
      // A load balancer in instance mode reaches pods through node ports, which the server picks anew.
      type: service.spec?.type === 'NodePort' ? 'NodePort' : 'ClusterIP',
      clusterIP: clusterIP === 'None' ? clusterIP : undefined,
      selector: { ...selector, ...Object.fromEntries(relevant) },
      ports: ports.map(({ nodePort, ...port }) => port),
    },
  };
}

const COPIED_FIELDS = new Set([
  'sessionAffinity',
  'sessionAffinityConfig',
  'ipFamilies',
  'ipFamilyPolicy',
  'trafficDistribution',
]);
