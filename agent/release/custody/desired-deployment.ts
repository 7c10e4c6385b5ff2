import type { Revision } from '../../../schemas/types/release.js';
import { FIELD_MANAGER } from '../../kube/client.js';
import type { Deployment, ManagedFieldsEntry, StringMap } from '../../kube/objects.js';
import { digest } from '../../manifests/digest.js';
import { DECLARED_REPLICAS_ANNOTATION, HELD_LABEL, STABLE_REVISION_ANNOTATION } from './marks.js';
import { isRestarted, withRestartOf } from './templates.js';
import type { Write } from './write.js';

/** What a Release changes about the Deployment that git declares. */
export interface Overlay {
  stable: Revision;
  held: boolean;
}

export type Apply = Extract<Write, { verb: 'apply' }>;

/** The one desired state of a Deployment: what git declares, plus the overlay if it has a Release. */
export function applyDeployment(
  declared: Deployment,
  live: Deployment | undefined,
  overlay?: Overlay,
): Apply {
  const { metadata, spec } = overlay ? overlaid(declared, live, overlay) : declared;
  const noted: StringMap =
    spec.replicas === undefined ? {} : { [DECLARED_REPLICAS_ANNOTATION]: String(spec.replicas) };
  const desired = {
    ...declared,
    metadata: { ...metadata, annotations: { ...metadata.annotations, ...noted } },
    spec,
  };
  return {
    verb: 'apply',
    purpose: 'apply the Deployment',
    fingerprint: digest(desired, 20),
    object: {
      ...desired,
      metadata: { ...desired.metadata, resourceVersion: live?.metadata.resourceVersion },
      spec: { ...spec, replicas: live ? replicasToApply(spec.replicas, live) : spec.replicas },
    },
  };
}

/**
 * Changes when anyone edits or removes a field that the agent applied, because the API server then takes
 * that field out of the agent's entry in `managedFields`. Scaling is left out: it is no drift.
 */
export function ownershipOf(live: Deployment): string {
  const fields = appliedEntry(live)?.fieldsV1;
  return digest([
    live.metadata.uid,
    { ...fields, 'f:spec': { ...specFields(appliedEntry(live)), 'f:replicas': null } },
  ]);
}

function overlaid(declared: Deployment, live: Deployment | undefined, { stable, held }: Overlay): Deployment {
  const { metadata, spec } = declared;
  // Taking back someone's `kubectl rollout restart` would restart the pods again.
  const template =
    live && isRestarted(stable.template)
      ? withRestartOf(live.spec.template, stable.template)
      : stable.template;
  return {
    ...declared,
    metadata: {
      ...metadata,
      annotations: { ...metadata.annotations, [STABLE_REVISION_ANNOTATION]: stable.id },
      ...(held && { labels: { ...metadata.labels, [HELD_LABEL]: 'true' } }),
    },
    spec: { ...spec, template, ...(held && { paused: true, strategy: { type: 'Recreate' } }) },
  };
}

/** Git's count is written when git changes it. In between, the count belongs to whoever scales. */
export function replicasToApply(declared: number | undefined, live: Deployment): number | undefined {
  const noted = live.metadata.annotations?.[DECLARED_REPLICAS_ANNOTATION];
  const changed = noted === undefined ? !isAutoscaled(live) : noted !== String(declared);
  if (declared !== undefined && changed) return declared;
  // To leave out a field that only the agent owns would reset it to 1.
  return 'f:replicas' in specFields(appliedEntry(live)) ? live.spec.replicas : undefined;
}

function isAutoscaled({ metadata: { managedFields = [] } }: Deployment): boolean {
  return managedFields.some(
    ({ subresource, manager }) => subresource === 'scale' && !manager?.startsWith('kubectl'),
  );
}

function appliedEntry({ metadata }: Deployment): ManagedFieldsEntry | undefined {
  return metadata.managedFields?.find(
    ({ manager, operation }) => manager === FIELD_MANAGER && operation === 'Apply',
  );
}

function specFields(entry: ManagedFieldsEntry | undefined): object {
  return entry?.fieldsV1?.['f:spec'] ?? {};
}
