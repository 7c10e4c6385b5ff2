import { digest } from '../manifests/digest.js';
import { FIELD_MANAGER } from './client.js';
import type { KubeObject } from './objects.js';

/**
 * Changes when anyone edits or removes a field that the agent applied, because the API server then takes
 * that field out of the agent's entry in `managedFields`. Scaling is left out: it is no drift.
 */
export function ownershipOf(live: KubeObject): string {
  return digest([
    live.metadata.uid,
    { ...appliedFields(live), 'f:spec': { ...appliedSpecFields(live), 'f:replicas': null } },
  ]);
}

export function ownsReplicas(live: KubeObject): boolean {
  return 'f:replicas' in appliedSpecFields(live);
}

function appliedFields({ metadata: { managedFields = [] } }: KubeObject): Record<string, unknown> {
  return (
    managedFields.find(({ manager, operation }) => manager === FIELD_MANAGER && operation === 'Apply')
      ?.fieldsV1 ?? {}
  );
}

function appliedSpecFields(live: KubeObject): object {
  return appliedFields(live)['f:spec'] ?? {};
}
