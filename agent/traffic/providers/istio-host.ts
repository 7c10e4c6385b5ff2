import type { KubeObject } from '../../kube/objects.js';
import { canaryServiceName } from '../diversion.js';
import { namespaceOf } from './provider.js';

export const CANARY_SUBSET = 'canary';

/** Istio completes a name without dots with the object's namespace, and takes any other as it is. */
export function isHostOf(service: string, host: unknown, object: KubeObject): host is string {
  return (
    host === service ||
    (typeof host === 'string' && host.startsWith(`${service}.${namespaceOf(object)}.svc.`))
  );
}

export function canaryHost(service: string, host: string): string {
  return canaryServiceName(service) + host.slice(service.length);
}
