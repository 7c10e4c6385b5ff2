import { describe, expect, it } from 'vitest';
import { deployment, readObjects, spread, target, template, withMetadata } from './repository.js';

const term = { matchExpressions: [{ key: 'pool', operator: 'In', values: ['spot'] }] };
const preferred = [{ weight: 5, preference: term }];

const withSubsets = (subsets: object[], spec = {}, version?: string) =>
  readObjects(deployment(), spread(subsets, spec, version));
const withQuotas = (...quotas: unknown[]) =>
  withSubsets(quotas.map((maxReplicas, index) => ({ name: `s${index}`, maxReplicas })));
const withPatch = (patch: object) => withSubsets([{ name: 'a', patch }]);
const onMain = (fields: object) => ({ spec: { containers: [{ name: 'main', ...fields }] } });

describe('subsets', () => {
  it('read the same in both versions', () => {
    const alpha = { name: 'a', requiredNodeSelectorTerm: term, preferredNodeSelectorTerms: preferred };
    const beta = { name: 'a', requiredNodeSelector: term, preferredNodeSelector: preferred };
    expect(withSubsets([alpha]).spec.subsets).toEqual([alpha]);
    expect(withSubsets([beta], {}, 'v1beta1').spec.subsets).toEqual([alpha]);
  });

  it('keep a quota of 0, and lose what is empty', () => {
    const { spec } = withSubsets([
      { name: 'a', maxReplicas: 0, tolerations: [], patch: { metadata: { creationTimestamp: null } } },
      { name: 'b', patch: null },
    ]);
    expect(spec.subsets).toEqual([{ name: 'a', maxReplicas: 0 }, { name: 'b' }]);
  });

  it.each([[[2, 8]], [[2, undefined]], [['20%', '80%']], [['20%', undefined]]])(
    'may have the quotas %j',
    (quotas) => {
      expect(withQuotas(...quotas).problems).toEqual([]);
    },
  );

  it.each([
    [[2, '80%'], 'mixes counts and percentages'],
    [['60%', '60%', undefined], 'add up to 120%'],
    [['20%', '70%'], 'add up to 90%'],
    [['5'], 'without quotes'],
    [[-1], 'at least 0'],
    [[], 'may not be empty'],
  ])('may not have the quotas %j', (quotas, message) => {
    expect(withQuotas(...quotas).errors).toEqual([expect.stringContaining(message)]);
  });

  it('draw a warning when they hold fewer pods than the workload has', () => {
    expect(withQuotas(2, 5).warnings).toEqual([expect.stringContaining('hold 7 of the 10 replicas')]);
  });

  it.each([
    [{ name: 'first' }, 'repeats first'],
    [{ maxReplica: 1 }, 'did you mean maxReplicas?'],
    [{ requiredNodeSelector: term }, 'write requiredNodeSelectorTerm'],
    [{ requiredNodeSelectorTerm: {} }, 'matches no node'],
    [
      { requiredNodeSelectorTerm: { matchExpressions: [{ key: 'a', operator: 'In' }] } },
      'needs at least one value',
    ],
    [
      { requiredNodeSelectorTerm: { matchExpressions: [{ key: 'a', operator: 'Gt', values: ['x'] }] } },
      'one whole number',
    ],
    [{ preferredNodeSelectorTerms: [{ weight: 101, preference: term }] }, 'at most 100'],
    [{ tolerations: [{ key: 'a', operator: 'Exists', value: 'b' }] }, 'must be empty with Exists'],
    [{ tolerations: [{ effect: 'NoSchedule' }] }, 'must be Exists'],
  ])('are refused with %j', (fields, message) => {
    expect(withSubsets([{ name: 'first' }, { name: 'second', ...fields }]).errors).toEqual([
      expect.stringContaining(message),
    ]);
  });
});

describe('a spread', () => {
  it.each([
    [{ targetFilter: {} }, 'targetFilter is not supported'],
    [{ targetRef: { apiVersion: 'batch/v1', kind: 'Job', name: 'j' } }, 'Job is not supported'],
    [
      { targetRef: { ...target(), apiVersion: 'v1' } },
      'must name the kind that git declares: Deployment in apps/v1',
    ],
    [{ scheduleStrategy: { adaptive: {} } }, 'needs type Adaptive'],
  ])('is refused with %j', (spec, message) => {
    expect(withSubsets([{ name: 'a' }], spec).errors).toEqual([expect.stringContaining(message)]);
  });

  it('may give pods any time to find a node', () => {
    const scheduleStrategy = { type: 'Adaptive', adaptive: { rescheduleCriticalSeconds: 3600 } };
    const subsets = [...'abcd'].map((name) => ({ name }));
    expect(withSubsets(subsets, { scheduleStrategy })).toMatchObject({
      problems: [],
      spec: { spread: { rescheduleSeconds: 3600 } },
    });
  });

  it.each([
    [{ 'gitweir.io/rounding': 'even' }, '50%', { problems: [], spec: { spread: { evenRounding: true } } }],
    [
      { 'gitweir.io/rounding': 'even' },
      1,
      { warnings: [expect.stringContaining('no subset has a percentage')] },
    ],
    [{ 'gitweir.io/rounding': 'Even' }, '50%', { errors: [expect.stringContaining('must be even or up')] }],
    [{ 'gitweir.io/round': 'even' }, '50%', { errors: [expect.stringContaining('is reserved')] }],
  ])('reads the annotations %j with a quota of %s', (annotations, maxReplicas, expected) => {
    const annotated = withMetadata(spread([{ name: 'a', maxReplicas }, { name: 'b' }]), { annotations });
    expect(readObjects(deployment(), annotated)).toMatchObject(expected);
  });

  it('runs as Fixed, with a warning, when Adaptive has no time limit', () => {
    expect(withSubsets([{ name: 'a' }], { scheduleStrategy: { type: 'Adaptive' } })).toMatchObject({
      keys: ['shop/web'],
      warnings: [expect.stringContaining('acts as Fixed')],
    });
  });
});

describe('a patch', () => {
  it('has its nulls spelt out as deletes, so that storing it loses none', () => {
    expect(withPatch(onMain({ command: null })).spec.subsets[0].patch).toEqual(
      onMain({ command: { $patch: 'delete' } }),
    );
  });

  it('may replace the labels as long as the selector still matches', () => {
    expect(withPatch({ metadata: { labels: { $patch: 'replace', app: 'web' } } }).problems).toEqual([]);
  });

  it.each([
    [{ metadata: { labels: { app: 'other' } } }, "out of the workload's selector"],
    [{ metadata: { labels: null } }, "out of the workload's selector"],
    [{ metadata: { labels: { 'pod-template-hash': 'a' } } }, 'may not use pod-template-hash'],
    [{ metadata: { annotations: { 'gitweir.io/a': 'b' } } }, 'is reserved'],
    [{ metadata: { labels: { spot: true } } }, 'put the value in quotes'],
    [{ metadata: { name: 'pod' } }, 'name cannot be patched'],
    [{ $patch: 'replace', ...template() }, '$patch cannot be patched'],
    [{ spec: { $patch: 'replace', ...template().spec } }, 'not supported on the whole spec'],
    [{ spec: null }, 'spec must be a map'],
    [{ spec: { $retainKeys: ['volumes'] } }, '$retainKeys is not supported'],
    [{ spec: { '$setElementOrder/containers': [] } }, 'is not supported'],
    [{ spec: { contianers: [] } }, 'did you mean containers?'],
    [{ spec: { ephemeralContainers: [] } }, 'cannot be set on a new pod'],
    [
      { spec: { containers: [{ name: 'mian', env: [] }] } },
      'adds a container mian without an image; did you mean main?',
    ],
    [{ spec: { containers: [{ name: 'main', $patch: 'delete' }] } }, 'spec.containers may not be empty'],
    [{ spec: { tolerations: [{ key: 'a', $patch: 'delete' }] } }, 'cannot be deleted'],
    [onMain({ volumeMounts: [{ name: 'data' }] }), 'needs mountPath'],
    [onMain({ env: [{ name: 'A', $patch: 'replace' }] }), 'an item of its own'],
    [onMain({ env: [{ name: 'A', value: 1 }] }), 'put the value in quotes'],
    [onMain({ resources: { $patch: 'merge' } }), 'must be delete or replace'],
  ])('is refused as %j', (patch, message) => {
    const { errors, keys } = withPatch(patch);
    expect(errors.join('\n')).toContain(message);
    expect(keys).toEqual([]);
  });

  it("must remove a volume's source to give it another", () => {
    const workload = deployment({
      template: template('web', {}, { volumes: [{ name: 'data', emptyDir: {} }] }),
    });
    const errorsWith = (old: object) =>
      readObjects(
        workload,
        spread([
          {
            name: 'a',
            patch: { spec: { volumes: [{ name: 'data', hostPath: { path: '/data' }, ...old }] } },
          },
        ]),
      ).errors;
    expect(errorsWith({})).toEqual([expect.stringContaining('two sources')]);
    expect(errorsWith({ emptyDir: null })).toEqual([]);
  });
});

it.each([
  [{ tolerations: [{ key: 'spot', value: 'bad value!' }] }, 'is not a valid label value'],
  [{ patch: { spec: { restartPolicy: 'Never' } } }, 'must be Always'],
  [
    { patch: onMain({ volumeMounts: [{ name: 'cache', mountPath: '/cache' }] }) },
    'a mount of the volume cache',
  ],
])('a subset whose pods the API server would refuse is refused offline: %j', (subset, message) => {
  expect(withSubsets([{ name: 'a', ...subset }]).errors).toEqual([expect.stringContaining(message)]);
});
