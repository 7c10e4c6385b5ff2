import { readDeclaration } from '../../../agent/manifests/read-declaration.js';
import { changeSetOf } from '../../../agent/plan/change-set.js';
import { contentOf, deployment, type Files, readObjects, template } from '../manifests/repository.js';

export const filesOf = (files: Files) =>
  Object.entries(files).map(([path, file]) => ({ path, content: contentOf(file) }));

const snapshotOf = (files: Files) => ({
  files: filesOf(files),
  declaration: readDeclaration(filesOf(files)),
});

export const changesBetween = (before: Files, after: Files) =>
  changeSetOf(snapshotOf(before), snapshotOf(after));

export const web = (version: number, spec = {}) =>
  deployment({ template: template('web', { image: `example.test/app:v${version}` }), ...spec });

export const revision = (version: number) => readObjects(web(version)).spec.revision;

export const policy = (spec: object) => ({
  apiVersion: 'gitweir.io/v1alpha1',
  kind: 'ReleasePolicy',
  metadata: { name: 'web', namespace: 'shop' },
  spec,
});

export const secret = (fields: object) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'login', namespace: 'shop' },
  ...fields,
});
