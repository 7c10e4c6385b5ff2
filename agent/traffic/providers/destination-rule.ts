import type { KubeObject } from '../../kube/objects.js';
import { fieldsAt, listAt, textAt, withoutKeys } from '../../manifests/data.js';
import { canaryName } from '../diversion.js';
import { copiedMetadata } from './copied-metadata.js';
import { CANARY_SUBSET, canaryHost, isHostOf } from './istio-host.js';
import { type Provider, refuse, withSpec } from './provider.js';

const HASH_LABEL = 'pod-template-hash';

export const destinationRule: Provider = {
  leadsTo: (declared, service) => isHostOf(service, textAt(declared, 'spec', 'host'), declared),

  divert(declared, { routing, canaryLabels }) {
    // Both are there without a route too: Envoy fails a request whose subset or policy it does not know yet.
    if (routing.withoutCanaryService)
      return { object: withSubset(declared, canaryLabels[HASH_LABEL]), generated: [] };
    return { object: declared, generated: [forCanaryService(declared, routing.service)] };
  },
};

function withSubset(declared: KubeObject, hash = ''): KubeObject {
  const subsets = listAt(declared, 'spec', 'subsets');
  if (subsets.some((subset) => textAt(subset, 'name') === CANARY_SUBSET))
    refuse(`it already has a subset named ${CANARY_SUBSET}`);
  return withSpec(declared, {
    subsets: [...subsets, { name: CANARY_SUBSET, labels: { [HASH_LABEL]: hash } }],
  });
}

/** A rule holds for one host, and the canary Service needs the same traffic policy. */
function forCanaryService(declared: KubeObject, service: string): KubeObject & { spec: object } {
  const { apiVersion, kind, metadata } = declared;
  const host = canaryHost(service, textAt(declared, 'spec', 'host') ?? service);
  return {
    apiVersion,
    kind,
    metadata: copiedMetadata(declared, canaryName(metadata.name, 253)),
    spec: { ...withoutKeys(fieldsAt(declared, 'spec'), ['subsets']), host },
  };
}
