import { readDeclaration } from '../../../agent/manifests/read-declaration.js';
import { printYaml } from '../../../agent/manifests/yaml/print.js';

/** A file's bytes, its text, or the object or objects in it. */
export type Files = Record<string, string | object>;

export function contentOf(file: string | object) {
  if (file instanceof Uint8Array) return file;
  return Buffer.from(typeof file === 'string' ? file : [file].flat().map(printYaml).join('---\n'));
}

export function read(files: Files, unreadable: string[] = []) {
  const declaration = readDeclaration([
    ...Object.entries(files).map(([path, file]) => ({ path, content: contentOf(file) })),
    ...unreadable.map((path) => ({ path, content: new Uint8Array(), unreadable: 'is a broken link' })),
  ]);
  const lines = (severity: string) =>
    declaration.problems
      .filter((problem) => problem.severity === severity)
      .map(({ file, line, column, message }) => `${file}:${line}:${column}: ${message}`);
  return {
    ...declaration,
    errors: lines('error'),
    warnings: lines('warning'),
    keys: declaration.workloads.map(({ key }) => key),
    spec: declaration.workloads[0]?.spec,
  };
}

export const readObjects = (...objects: object[]) => read({ 'app.yaml': objects });

export function template(name = 'web', container = {}, pod = {}) {
  return {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name: 'main', image: 'example.test/app:v1', ...container }], ...pod },
  };
}

const object = (apiVersion: string, kind: string, name: string, rest: object) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop' },
  ...rest,
});

export const withMetadata = (manifest: { metadata: object }, metadata: object) => ({
  ...manifest,
  metadata: { ...manifest.metadata, ...metadata },
});

export const configMap = (name = 'settings') => object('v1', 'ConfigMap', name, { data: { mode: 'fast' } });

export const service = (selector: object = { app: 'web' }) =>
  object('v1', 'Service', 'web', { spec: { selector, ports: [{ port: 80 }] } });

export const deployment = (spec = {}, name = 'web') =>
  object('apps/v1', 'Deployment', name, {
    spec: { replicas: 10, selector: { matchLabels: { app: name } }, template: template(name), ...spec },
  });

export const cloneSet = (spec = {}, version = 'v1alpha1') => ({
  ...deployment(spec),
  apiVersion: `apps.kruise.io/${version}`,
  kind: 'CloneSet',
});

export const target = (name = 'web') => ({ apiVersion: 'apps/v1', kind: 'Deployment', name });
export const cloneSetTarget = { apiVersion: 'apps.kruise.io/v1alpha1', kind: 'CloneSet', name: 'web' };

const steps = [{ replicas: '20%' }, { replicas: '50%' }, { replicas: '100%' }];

export const rollout = (canary = {}, spec = {}) =>
  object('rollouts.kruise.io/v1beta1', 'Rollout', 'gate', {
    spec: { workloadRef: target(), strategy: { canary: { steps, ...canary } }, ...spec },
  });

export const spread = (subsets: object[] = [{ name: 'all' }], spec = {}, version = 'v1alpha1') =>
  object(`apps.kruise.io/${version}`, 'WorkloadSpread', 'layout', {
    spec: { targetRef: target(), subsets, ...spec },
  });

export const approval = (spec = {}, name = 'web') =>
  object('gitweir.io/v1alpha1', 'Approval', name, {
    spec: { revision: 'abcdef0123', decision: 'approve', step: 1, ...spec },
  });
