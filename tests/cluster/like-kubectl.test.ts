import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, inject, it } from 'vitest';
import { readDeclaration } from '../../agent/manifests/read-declaration.js';
import { readFiles } from '../../agent/manifests/read-file.js';
import { readFolder } from '../../agent/manifests/read-folder.js';
import { printYaml } from '../../agent/manifests/yaml/print.js';
import { connectLab } from '../../lab/client.js';
import { checkout } from '../unit/manifests/checkout.js';
import { deployment, read, service, withMetadata } from '../unit/manifests/repository.js';
import { CONFIG_MAPS, setUpClients } from './support/kube-clients.js';
import { WAYS_TO_SAVE } from './support/ways-to-save.js';

const EXAMPLES = join(import.meta.dirname, '../../examples');
const HEADER = 'apiVersion: example.test/v1\nkind: Thing\nmetadata: {name: thing}\n';
const JSON_HEADER = '{"apiVersion":"example.test/v1","kind":"Thing","metadata":{"name":"thing"}';

async function kubectl(args: string[], stdin?: string) {
  const { code, stdout, stderr } = await connectLab(inject('lab')).kubectl(args, stdin);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** The one intended difference: some examples are exports, and gitweir drops what the server wrote. */
function withoutServerFields(object) {
  delete object.status;
  const { metadata } = object;
  for (const field of ['uid', 'resourceVersion', 'generation', 'creationTimestamp'])
    metadata[field] = undefined;
  delete metadata.annotations?.['deployment.kubernetes.io/revision'];
  delete metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  if (Object.keys(metadata.annotations ?? {}).length === 0) delete metadata.annotations;
  return object;
}

/** One kubectl process prints every file's objects, after a patch that changes nothing. */
async function expectAgreement(contents: (string | Uint8Array)[]) {
  const names = contents.map((_, index) => `${String(index).padStart(5, '0')}.yaml`);
  const dir = await checkout(Object.fromEntries(names.map((name, index) => [name, contents[index]])));
  const printed = await kubectl(['patch', '--local', '-f', dir, '--type=merge', '-p', '{}', '-o', 'json']);
  const theirs = printed.split(/(?<=\n\}\n)/).map((text) => withoutServerFields(JSON.parse(text)));
  const files = readFiles(await readFolder(dir));
  const errors = files
    .flatMap(({ source }) => source.problems)
    .filter(({ severity }) => severity === 'error');
  expect(errors).toEqual([]);
  const ours = files.flatMap(({ manifests }) => manifests.map(({ object }) => object));
  expect(ours.length).toBeGreaterThanOrEqual(contents.length);
  expect(JSON.parse(JSON.stringify(ours))).toEqual(theirs);
}

it('reads thousands of plain scalars as kubectl does', async () => {
  const words = ['y', 'n', 'yes', 'no', 'on', 'off', 'true', 'false', 'null'].flatMap((word) => [
    word,
    word.toUpperCase(),
    word[0].toUpperCase() + word.slice(1),
    word[0] + word.slice(1).toUpperCase(),
  ]);
  const known = '0644 0400 0o644 089 0x1F 1_000 1e3 1e999 12:30 2026-01-05 2026-01-05T10:00:00Z 1.10 ~ = <<';
  const numberLike = fc.stringMatching(/^[-+]?(0[xob]?)?[0-9_.][0189_.eEaf]{0,5}([-+][0-9])?$/);
  const scalars = [...words, ...known.split(' '), ...fc.sample(numberLike, { seed: 1, numRuns: 4000 })];
  const exact = scalars.filter((text) => !/e\+?[\d_]{2}/i.test(text) || text === '1e999');
  await expectAgreement([`${HEADER}spec:\n${exact.map((text) => `  "is ${text}": ${text}\n`).join('')}`]);
});

it('reads anchors, keys, text blocks, layouts and JSON as kubectl does', async () => {
  const bodies = [
    'a: &a {p: 1}\nb: &b {p: 2, q: 2, r: 2}\nspec: {<<: [*a, *b], r: 3}',
    'a: &a {p: 1}\nspec:\n  p: 2\n  <<: *a',
    'a: &a {p: {q: 1}}\nb: &b {<<: *a, r: 1}\nspec: {<<: *b, p: {s: 2}}',
    'a: &a 1\nb: &a 2\nspec: [*a, {"<<": {p: 1}}]',
    'spec: {p: 1, p: 2}',
    'spec: {on: a, n: b, 010: c, 0x10: d, 1.0: e, 1.10: f, 1e3: g, 0.0001: h, 2026-01-05: i, 12345678: j}',
    'spec: [!!str 12, !!float 1, !!int "3", !!binary aGk=, !!null ""]',
    'spec: |\n  no line end',
    'spec: |+\n  kept\n\n',
    'spec: >-\n  folded\n  text\n\n    indented\n  end\n',
    'spec: |2\n    deeper\n  --- not a separator\n  # nor a comment\n',
    'spec: plain\n  over lines # note\nmore: a#b',
    'spec: "\\t\\x41\\u00e9\\U0001F600\\u2028\\N\\_ \\\n  joined"',
    "spec: 'it''s\n\n  here'",
    'spec:\n  args: [\n    a,\n    b,\n  ]\n  text: "one\n  two"',
    'spec:\n- a\n-\n- - b\n- ? c\n  : d',
    'spec:\ta\t\nempty:',
    'spec: caf\u00e9 \u{1F9AB}\n...\n',
  ];
  const object = `${JSON_HEADER},"spec":["\\/","\\ud83d\\ude00","}\\"{",1E3,1.0,"a\u0085b\u007f\u2028"]}`;
  await expectAgreement([
    ...bodies.map((body) => HEADER + body),
    ...bodies.map((body) => (HEADER + body).replaceAll('\n', '\r\n')),
    `--- # first\n${HEADER}--- \n\n---\n${HEADER}`,
    '{apiVersion: example.test/v1, kind: Thing, metadata: {name: thing}, spec: yes}',
    object,
    object + object,
    `${object}\n---\n${HEADER}`,
  ]);
});

function examples() {
  const plain = readdirSync(EXAMPLES).filter((name) => !name.startsWith('kustomize'));
  return Promise.all(plain.map((name) => readFolder(join(EXAMPLES, name))));
}

function savedAs(save, files) {
  return readFiles(files).map(({ source, manifests }) => {
    const objects = manifests.map(({ object }) => object);
    return { path: source.file, content: Buffer.from(save(source.text, objects)) };
  });
}

it('reads the examples as kubectl does, however they are saved', async () => {
  const withoutNamespace = (_, objects) =>
    objects.map((object) => printYaml(withMetadata(object, { namespace: undefined }))).join('---\n');
  const files = (await examples()).flat();
  const saved = [...Object.values(WAYS_TO_SAVE), withoutNamespace].flatMap((save) => savedAs(save, files));
  await expectAgreement(saved.map(({ content }) => content));
});

it.each(Object.entries(WAYS_TO_SAVE))('finds the same releases in the examples with %s', async (_, save) => {
  const meaningOf = (files) => {
    const { objects, workloads, frozenFolders } = readDeclaration(files);
    expect(frozenFolders).toEqual([]);
    return [objects.map(({ object }) => object), workloads.map(({ spec }) => spec)];
  };
  for (const files of await examples()) expect(meaningOf(savedAs(save, files))).toEqual(meaningOf(files));
});

it('reads what kubectl exports, and applying that changes nothing', async () => {
  const { client, namespace, pathOf } = await setUpClients();
  const objects = [deployment({ replicas: 0 }), service()].map((object) =>
    withMetadata(object, { namespace }),
  );
  await kubectl(['apply', '-f', '-'], objects.map(printYaml).join('---\n'));
  const exported = await kubectl([
    'get',
    'deploy,svc',
    '-n',
    namespace,
    '-o',
    'yaml',
    '--show-managed-fields',
  ]);

  const { problems, spec, objects: others } = read({ 'export.yaml': exported });
  expect(problems).toEqual([]);
  for (const [object, plural] of [
    [spec.deployment, 'deployments'],
    [others[0].object, 'services'],
  ]) {
    expect(object.metadata).toEqual({ name: 'web', namespace });
    expect(object).not.toHaveProperty('status');
    const path = pathOf('web', { ...CONFIG_MAPS, apiVersion: object.apiVersion, plural });
    const live = await client.get(path);
    expect((await client.apply(path, object)).spec).toEqual(live.spec);
  }
});
