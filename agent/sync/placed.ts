import type { KubeObject } from '../kube/objects.js';
import type { Resource } from '../kube/resources.js';

/** With the namespace that it gets in the cluster: none for a cluster-wide kind, whatever it names. */
export function placed(object: KubeObject, { namespaced }: Resource): KubeObject {
  return namespaced
    ? inDefaultNamespace(object)
    : { ...object, metadata: { ...object.metadata, namespace: undefined } };
}

export function inDefaultNamespace(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, namespace: object.metadata.namespace ?? 'default' } };
}
