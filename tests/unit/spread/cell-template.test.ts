import { describe, expect, it } from 'vitest';
import { joinSubset, splitSubset, subsetTemplate } from '../../../agent/spread/cell-template.js';

const main = { name: 'main', image: 'example.test/app:v1' };
const template = (spec = {}) => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [main], ...spec },
});
const has = (key: string) => ({ key, operator: 'Exists' });
const requiring = (...nodeSelectorTerms: object[]) => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
});
const patched = (spec: object, patch: object) =>
  subsetTemplate(template(spec), { name: 'a', patch: { spec: patch } }).spec;
const patchedMain = (fields: object, patch: object) =>
  patched({ containers: [{ ...main, ...fields }] }, { containers: [{ name: 'main', ...patch }] })
    .containers[0];

describe('placement', () => {
  it('leaves the template alone for a subset with only a name and a quota', () => {
    expect(subsetTemplate(template(), { name: 'a', maxReplicas: 2 })).toEqual(template());
  });

  it("appends tolerations and preferred terms to the pod's own", () => {
    const term = (weight: number) => ({ weight, preference: {} });
    const preferring = (...terms: object[]) => ({
      podAffinity: {},
      nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: terms },
    });
    const own = template({ tolerations: [has('a')], affinity: preferring(term(1)) });
    expect(
      subsetTemplate(own, { name: 'a', tolerations: [has('a')], preferredNodeSelectorTerms: [term(2)] }),
    ).toEqual(template({ tolerations: [has('a'), has('a')], affinity: preferring(term(1), term(2)) }));
  });

  it('makes the required term the only one, or narrows each existing one by it', () => {
    const subset = { name: 'a', requiredNodeSelectorTerm: { matchExpressions: [has('spot')] } };
    expect(subsetTemplate(template(), subset).spec.affinity).toEqual(
      requiring({ matchExpressions: [has('spot')] }),
    );
    const own = template({
      affinity: requiring({ matchExpressions: [has('a')] }, { matchFields: [has('b')] }),
    });
    expect(subsetTemplate(own, subset).spec.affinity).toEqual(
      requiring(
        { matchExpressions: [has('a'), has('spot')] },
        { matchExpressions: [has('spot')], matchFields: [has('b')] },
      ),
    );
  });

  it('comes before the patch, which can undo it', () => {
    const subset = { name: 'a', tolerations: [has('a')], patch: { spec: { tolerations: [has('b')] } } };
    expect(subsetTemplate(template(), subset).spec.tolerations).toEqual([has('b')]);
  });

  it('shares nothing with its input', () => {
    const own = template();
    subsetTemplate(own, { name: 'a' }).metadata.labels.extra = 'yes';
    expect(own).toEqual(template());
  });
});

describe('a patch', () => {
  it('merges maps and replaces lists that have no merge key', () => {
    expect(
      patchedMain(
        { args: ['a'], resources: { limits: { cpu: '1' } } },
        { args: ['b'], resources: { limits: { memory: '1Gi' } } },
      ),
    ).toEqual({
      ...main,
      args: ['b'],
      resources: { limits: { cpu: '1', memory: '1Gi' } },
    });
  });

  it.each([
    ['env', 'name', patchedMain],
    ['ports', 'containerPort', patchedMain],
    ['volumeMounts', 'mountPath', patchedMain],
    ['volumeDevices', 'devicePath', patchedMain],
    ['initContainers', 'name', patched],
    ['volumes', 'name', patched],
    ['imagePullSecrets', 'name', patched],
    ['hostAliases', 'ip', patched],
    ['topologySpreadConstraints', 'topologyKey', patched],
    ['schedulingGates', 'name', patched],
    ['resourceClaims', 'name', patched],
  ])('merges %s by %s', (list, key, apply) => {
    const merged = apply(
      { [list]: [{ [key]: 1 }, { [key]: 2, old: true }] },
      { [list]: [{ [key]: 2, new: true }] },
    );
    expect(merged[list]).toEqual([{ [key]: 1 }, { [key]: 2, old: true, new: true }]);
  });

  it.each([
    ['abc', 'x', 'xabc'],
    ['abc', 'bx', 'abxc'],
    ['abc', 'ca', 'bca'],
  ])('orders %s patched with %s as %s, like Kubernetes', (own, patch, order) => {
    const env = (names: string) => ({ env: [...names].map((name) => ({ name })) });
    expect(patchedMain(env(own), env(patch))).toMatchObject(env(order));
  });

  it('deletes by null and by directive, and leaves neither behind', () => {
    const own = { args: ['a'], command: ['b'], env: [{ name: 'A' }, { name: 'B' }] };
    const patch = {
      args: null,
      command: { $patch: 'delete' },
      env: [{ name: 'A', $patch: 'delete' }],
      securityContext: { runAsUser: null },
    };
    expect(patchedMain(own, patch)).toStrictEqual({ ...main, env: [{ name: 'B' }], securityContext: {} });
  });

  it('replaces a map or a list on request', () => {
    const own = { env: [{ name: 'A' }], resources: { limits: { cpu: '1' } } };
    const patch = {
      env: [{ name: 'B' }, { $patch: 'replace' }],
      resources: { $patch: 'replace', requests: { cpu: '2' } },
    };
    expect(patchedMain(own, patch)).toEqual({
      ...main,
      env: [{ name: 'B' }],
      resources: { requests: { cpu: '2' } },
    });
  });

  it('clears the priority only when it changes the class', () => {
    const own = { priorityClassName: 'high', priority: 9 };
    expect(patched(own, { priorityClassName: 'low' })).not.toHaveProperty('priority');
    expect(patched(own, { priorityClassName: 'high' }).priority).toBe(9);
  });
});

describe('splitting a subset', () => {
  const runs = {
    containers: [{ name: 'main', image: 'example.test/app:v2' }],
    initContainers: null,
    volumes: [{ name: 'a' }],
  };
  const metadata = { labels: { pool: 'spot' } };
  const mixed = {
    name: 'a',
    maxReplicas: 2,
    patch: { metadata, spec: { ...runs, nodeSelector: { a: 'b' } } },
  };

  it('parts what runs from where it runs', () => {
    expect(splitSubset(mixed)).toEqual({
      placement: { name: 'a', maxReplicas: 2, patch: { metadata, spec: { nodeSelector: { a: 'b' } } } },
      runtime: { spec: runs },
    });
  });

  it('leaves no empty patch', () => {
    expect(splitSubset({ name: 'a', patch: { spec: runs } }).placement).toStrictEqual({ name: 'a' });
    expect(splitSubset({ name: 'a', patch: { metadata, spec: {} } })).toStrictEqual({
      placement: { name: 'a', patch: { metadata } },
      runtime: undefined,
    });
  });

  it.each([mixed, { name: 'a' }, { name: 'a', patch: { spec: runs } }, { name: 'a', patch: { metadata } }])(
    'is undone by joining: %#',
    (subset) => {
      const { placement, runtime } = splitSubset(subset);
      expect(joinSubset(placement, runtime)).toStrictEqual(subset);
    },
  );
});
