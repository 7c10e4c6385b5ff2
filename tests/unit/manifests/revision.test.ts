import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { revisionOf } from '../../../agent/manifests/revision.js';
import { cloneSet, deployment, readObjects, spread, template } from './repository.js';

const plain = revisionOf(template(), []);
const patching = (name: string, fields: object) => ({
  name,
  patch: { spec: { containers: [{ name: 'main', ...fields }] } },
});
const arm = patching('arm', { image: 'example.test/app:v1-arm', command: null });

// Approvals and running ReplicaSets carry these values. If one fails, mend the code, not the test.
describe('a revision never changes', () => {
  const hash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 10);
  const templateText =
    '"template":{"metadata":{"labels":{"app":"web"}},"spec":{"containers":[{"image":"example.test/app:v1","name":"main"}]}}';

  it('for a template', () => {
    expect(plain).toBe(hash(`{${templateText}}`));
    expect(plain).toBe('ce630be54d');
  });

  it('for a template with a rollout-id', () => {
    expect(revisionOf(template(), [], '7')).toBe(hash(`{"rolloutId":"7",${templateText}}`));
  });

  it('for a template with a patch', () => {
    const patchText =
      '{"spec":{"containers":[{"command":{"$patch":"delete"},"image":"example.test/app:v1-arm","name":"main"}]}}';
    expect(revisionOf(template(), [arm])).toBe(hash(`{"subsets":{"arm":${patchText}},${templateText}}`));
    expect(revisionOf(template(), [arm])).toBe('b0bd38e0e7');
  });

  it('for empty values, quantities and text beyond ASCII', () => {
    const container = {
      args: ['grüß', ''],
      env: [],
      resources: { limits: { cpu: 0.5 }, requests: {} },
      securityContext: { capabilities: {} },
    };
    expect(
      revisionOf(
        template('web', container, { volumes: [{ name: 'tmp', emptyDir: {} }], hostNetwork: false }),
        [],
      ),
    ).toBe('055aed8413');
  });
});

describe('a revision ignores', () => {
  it('key order, nulls, and empties that mean nothing', () => {
    const exported = {
      spec: {
        securityContext: {},
        volumes: [],
        containers: [{ resources: { limits: {} }, image: 'example.test/app:v1', args: null, name: 'main' }],
      },
      metadata: { creationTimestamp: null, annotations: {}, labels: { app: 'web' } },
    };
    expect(revisionOf(exported, [])).toBe(plain);
  });

  it('quotes around a quantity', () => {
    const withCpu = (cpu: unknown) => revisionOf(template('web', { resources: { limits: { cpu } } }), []);
    expect(withCpu(1)).toBe(withCpu('1'));
  });

  it('quotas, placement, and patches that leave containers and volumes alone', () => {
    const patch = { metadata: { labels: { a: 'b' } }, spec: { nodeSelector: { a: 'b' }, volumes: [] } };
    expect(
      revisionOf(template(), [{ name: 'a', maxReplicas: 2, tolerations: [{ operator: 'Exists' }], patch }]),
    ).toBe(plain);
  });

  it('the order of subsets', () => {
    const other = patching('x86', { args: ['-v'] });
    expect(revisionOf(template(), [arm, other])).toBe(revisionOf(template(), [other, arm]));
  });

  it('the kind and size of the workload', () => {
    expect(
      [cloneSet(), deployment({ replicas: 3 })].map((workload) => readObjects(workload).spec.revision),
    ).toEqual([plain, plain]);
  });

  it('whether a delete is written as null or as a directive', () => {
    expect(readObjects(deployment(), spread([arm])).spec.revision).toBe(revisionOf(template(), [arm]));
  });
});

it('tells apart everything that changes what pods run', () => {
  const pods = [
    { volumes: [{ name: 'a' }] },
    { volumes: [{ name: 'a', emptyDir: {} }] },
    { topologySpreadConstraints: [{ topologyKey: 'zone' }] },
    { topologySpreadConstraints: [{ topologyKey: 'zone', labelSelector: {} }] },
  ];
  const containers = [{ image: 'example.test/app:v2' }, { args: ['a', 'b'] }, { args: ['b', 'a'] }];
  const subsets = [
    arm,
    { ...arm, name: 'other' },
    patching('a', {}),
    patching('a', { args: null }),
    patching('a', { args: [] }),
    patching('a', { resources: { $patch: 'replace' } }),
    { name: 'a', patch: { spec: { initContainers: [{ name: 'init', image: 'example.test/init' }] } } },
    { name: 'a', patch: { spec: { volumes: null } } },
  ];
  const revisions = [
    plain,
    ...pods.map((pod) => revisionOf(template('web', {}, pod), [])),
    ...containers.map((container) => revisionOf(template('web', container), [])),
    ...subsets.map((subset) => revisionOf(template(), [subset])),
  ];
  expect(new Set(revisions).size).toBe(revisions.length);
});
