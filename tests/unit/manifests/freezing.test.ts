import { describe, expect, it } from 'vitest';
import { printYaml } from '../../../agent/manifests/yaml/print.js';
import {
  configMap,
  deployment,
  type Files,
  read,
  rollout,
  spread,
  target,
  withMetadata,
} from './repository.js';

const broken = (object: object) => `${printYaml(object)}  oops: [\n`;
const withApps = (files: Files, unreadable?: string[]) =>
  read({ 'web/web.yaml': deployment(), 'api/api.yaml': deployment({}, 'api'), ...files }, unreadable);

describe('an error', () => {
  it('freezes its own folder, and neither subfolders nor others', () => {
    const { frozenFolders, objects, keys, withheld } = withApps({
      'web/bad.yaml': 'a: [',
      'web/settings.yaml': configMap('frozen'),
      'web/sub/settings.yaml': configMap('free'),
    });
    expect(frozenFolders).toEqual(['web']);
    expect(objects.map(({ object }) => object.metadata.name)).toEqual(['free']);
    expect(keys).toEqual(['shop/api']);
    expect([...withheld]).toEqual([['shop/web', 'its folder is frozen by an error in web/bad.yaml']]);
  });

  it('at the top freezes only the top', () => {
    expect(withApps({ 'bad.yaml': 'a: [' })).toMatchObject({
      frozenFolders: ['.'],
      keys: ['shop/api', 'shop/web'],
    });
  });
});

describe('a workload is withheld, and no other, when its gate in another folder', () => {
  it.each([
    ['sits beside a broken file', { 'gates/r.yaml': rollout(), 'gates/bad.yaml': 'a: [' }],
    ['is a spread beside a broken file', { 'gates/s.yaml': spread(), 'gates/bad.yaml': 'a: [' }],
    ['is invalid', { 'gates/r.yaml': rollout({ steps: [] }) }],
    ['is not supported', { 'gates/r.yaml': rollout({ trafficRoutingRef: 'shared' }) }],
    ['does not parse', { 'gates/r.yaml': broken(rollout()) }],
    ['is UTF-16 without a mark', { 'gates/r.yaml': Buffer.from(printYaml(rollout()), 'utf16le') }],
    ['has no name', { 'gates/r.yaml': withMetadata(rollout(), { name: undefined }) }],
    [
      'has a misspelt reference field',
      { 'gates/r.yaml': rollout({}, { workloadRef: undefined, workloadref: target() }) },
    ],
    ['has a misspelt target', { 'gates/r.yaml': rollout({}, { workloadRef: target('wbe') }) }],
    ['lacks its namespace', { 'gates/r.yaml': withMetadata(rollout(), { namespace: undefined }) }],
    [
      'names the wrong kind',
      { 'gates/r.yaml': rollout({}, { workloadRef: { ...target(), kind: 'CloneSet' } }) },
    ],
    ['has a misspelt kind', { 'gates/r.yaml': { ...rollout(), kind: 'Rolout' } }],
    ['is a spread with a misspelt kind', { 'gates/s.yaml': { ...spread(), kind: 'Spread' } }],
    ['has a misspelt group', { 'gates/r.yaml': { ...rollout(), apiVersion: 'rollout.kruise.io/v1beta1' } }],
    ["has Kruise's other group", { 'gates/r.yaml': { ...rollout(), apiVersion: 'apps.kruise.io/v1beta1' } }],
    ["has a Deployment's group", { 'gates/r.yaml': { ...rollout(), apiVersion: 'apps/v1' } }],
    [
      'has a rival',
      { 'gates/r.yaml': [rollout(), withMetadata(rollout({}, { disabled: true }), { name: 'second' })] },
    ],
    ['lies in approvals/', { 'approvals/r.yaml': rollout() }],
  ])('%s', (_, files) => {
    const { keys, withheld, errors, objects } = withApps(files);
    expect(keys).toEqual(['shop/api']);
    expect([...withheld.keys()]).toEqual(['shop/web']);
    expect(errors).toHaveLength(1);
    expect(objects).toEqual([]);
  });
});

describe('all workloads are withheld', () => {
  it('by a broken gate that names none', () => {
    expect(withApps({ 'gates/r.yaml': 'kind: Rollout\nspec: [' }).keys).toEqual([]);
  });

  it.each(['gates/r.yaml', 'vendor'])('by the unreadable %s', (path) => {
    expect(withApps({}, [path])).toMatchObject({
      keys: [],
      errors: [`${path}:1:1: cannot be read: it is a broken link`],
    });
  });

  it('but not by a broken Deployment that shares a file with its sound Rollout', () => {
    const { keys, errors } = withApps({
      'web/web.yaml': `${broken(deployment())}---\n${printYaml(rollout())}`,
    });
    expect(keys).toEqual(['shop/api']);
    expect(errors).toHaveLength(1);
  });
});

describe('a gate without a target', () => {
  it('is an error that holds no unrelated workload', () => {
    const { errors, keys } = withApps({ 'gates/r.yaml': rollout({}, { workloadRef: target('billing') }) });
    expect(errors).toEqual([
      expect.stringMatching(/^gates\/r.yaml:10:5: .*shop\/billing, which git does not declare$/),
    ]);
    expect(keys).toEqual(['shop/api', 'shop/web']);
  });

  it.each([
    ['does not parse', broken(deployment())],
    ['is invalid', deployment({ replicas: 'ten' })],
  ])('is no second error when the target %s', (_, file) => {
    const { errors, frozenFolders, withheld } = withApps({ 'web/web.yaml': file, 'gates/r.yaml': rollout() });
    expect(errors).toHaveLength(1);
    expect(frozenFolders).toEqual(['web']);
    expect([...withheld.keys()]).toEqual(['shop/web']);
  });
});

it('does not apply a StatefulSet whose Rollout is refused', () => {
  const { objects } = read({
    'db/db.yaml': [{ ...deployment({}, 'db'), kind: 'StatefulSet' }, configMap()],
    'gates/r.yaml': rollout({}, { workloadRef: { ...target('db'), kind: 'StatefulSet' } }),
  });
  expect(objects.map(({ object }) => object.kind)).toEqual(['ConfigMap']);
});
