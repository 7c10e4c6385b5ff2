import type { KubeObject } from '../../kube/objects.js';
import { type Fields, fieldsAt } from '../../manifests/data.js';
import type { Diversion, Diverted } from '../diversion.js';

/** One kind of route object, as one controller reads it. The object's shape is unchecked. */
export interface Provider {
  /** Whether the object has requests for this Service that can be diverted. */
  leadsTo(declared: KubeObject, service: string): boolean;
  /** Throws `Inexpressible` rather than divert other requests than the route asks for. */
  divert(declared: KubeObject, diversion: Diversion): Diverted;
}

/** Its message is the reason, written for the Rollout's author. */
export class Inexpressible extends Error {}

export function refuse(reason: string): never {
  throw new Inexpressible(reason);
}

export function untouched(declared: KubeObject): Diverted {
  return { object: declared, generated: [] };
}

export function withSpec(declared: KubeObject, changes: Fields): KubeObject & { spec: Fields } {
  return { ...declared, spec: { ...fieldsAt(declared, 'spec'), ...changes } };
}

export function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? 'default';
}
