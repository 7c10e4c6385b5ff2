import type { KubeObject } from '../../kube/objects.js';
import { type Fields, fieldsAt, listAt, textAt } from '../../manifests/data.js';

/** One path of an Ingress, with its rule's host. */
export interface IngressPath {
  host: string;
  path: Fields;
}

export function pathsOf(ingress: KubeObject): IngressPath[] {
  return listAt(ingress, 'spec', 'rules').flatMap((rule) =>
    listAt(rule, 'http', 'paths').map((path) => ({ host: textAt(rule, 'host') ?? '', path: fieldsAt(path) })),
  );
}

export function backendNameOf(path: Fields): string | undefined {
  return textAt(path, 'backend', 'service', 'name');
}

/** For the two ALB controllers, such a backend names an annotation and not a Service. */
export function isAction(path: Fields): boolean {
  return textAt(path, 'backend', 'service', 'port', 'name') === 'use-annotation';
}

export function goesTo(path: Fields, service: string): boolean {
  return backendNameOf(path) === service && !isAction(path);
}

/** The rules with each path replaced by any number of paths. */
export function mapPaths(ingress: KubeObject, replace: (path: Fields, host: string) => Fields[]): unknown[] {
  return listAt(ingress, 'spec', 'rules').map((rule) => {
    const declared = listAt(rule, 'http', 'paths');
    if (declared.length === 0) return rule;
    const paths = declared.flatMap((path) => replace(fieldsAt(path), textAt(rule, 'host') ?? ''));
    return { ...fieldsAt(rule), http: { ...fieldsAt(rule, 'http'), paths } };
  });
}
