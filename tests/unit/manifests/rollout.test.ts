import { describe, expect, it } from 'vitest';
import { ingress } from '../traffic/providers/routes.js';
import {
  cloneSet,
  cloneSetTarget,
  deployment,
  readObjects,
  rollout,
  service,
  target,
  withMetadata,
} from './repository.js';

const style = 'rollouts.kruise.io/rolling-style';
const trafficRoutings = [{ service: 'web', ingress: { name: 'front' } }];
const matches = [{ headers: [{ name: 'x-canary', value: 'yes' }] }];

const withWorkload = (gate: object) => readObjects(deployment(), gate);
const withSteps = (...steps: object[]) => withWorkload(rollout({ steps }));
const annotated = (annotations: object) => withMetadata(rollout(), { annotations });
const alpha = (canary = {}, annotations: object = { [style]: 'Partition' }, workloadRef = target()) => ({
  ...withMetadata(rollout(canary, { workloadRef: undefined, objectRef: { workloadRef } }), { annotations }),
  apiVersion: 'rollouts.kruise.io/v1alpha1',
});

describe('steps', () => {
  it('wait for an approval unless they have a duration', () => {
    const { spec, problems } = withSteps(
      { replicas: 1 },
      { replicas: 2, pause: {} },
      { replicas: '30%', pause: { duration: 60 } },
      { replicas: '40%', pause: { duration: 0 } },
      { replicas: '50%', pause: { duration: -1 } },
      { replicas: '100%' },
      { replicas: '100%' },
    );
    expect(spec.rollout.steps.map(({ pause }) => pause)).toEqual([
      'Approval',
      'Approval',
      'Timer',
      'None',
      'None',
      'Approval',
      'None',
    ]);
    expect(spec.rollout.steps[2]).toEqual({ replicas: '30%', pause: 'Timer', seconds: 60 });
    expect(problems).toEqual([]);
  });

  it('wait at a last step that covers all pods by count', () => {
    expect(withSteps({ replicas: 10 }).spec.rollout.steps).toEqual([{ replicas: 10, pause: 'Approval' }]);
  });

  it.each([{}, { duration: 60 }])(
    'do not wait at a last step of 100%%, and warn of the pause %j',
    (pause) => {
      const { spec, warnings } = withSteps({ replicas: '100%', pause });
      expect(spec.rollout.steps).toEqual([{ replicas: '100%', pause: 'None' }]);
      expect(warnings).toEqual([expect.stringContaining('never waits')]);
    },
  );

  it.each([
    [[], 'steps may not be empty'],
    [[{ replicas: 1, puase: {} }], 'steps[0].puase is not a known field; did you mean pause?'],
    [[{ replicas: 1 }, { pause: {} }], 'a pause belongs in the step that it follows'],
    [[{ replicas: 0 }], 'must be at least 1'],
    [[{ replicas: '0%' }], 'from 1% to 100%'],
    [[{ replicas: '101%' }], 'from 1% to 100%'],
    [[{ replicas: '5' }], 'without quotes'],
    [[{ replicas: '12.5%' }], 'whole percentage'],
    [[{ replicas: '50%' }, { replicas: '20%' }], 'steps[1].replicas may not be less than the 50%'],
    [[{ replicas: 1, pause: { duration: '5m' } }], 'without quotes or a unit'],
    [[{ weight: 20 }], 'weight does not exist in this API version'],
    [[{ replicas: 1, traffic: '0%' }], 'traffic must be from 1% to 100%'],
  ])('are refused as %j', (steps, message) => {
    expect(withSteps(...steps).errors).toEqual([expect.stringContaining(message)]);
  });

  it('are at most 50 in v1beta1 only', () => {
    const steps = Array(51).fill({ replicas: 1 });
    expect(withSteps(...steps).errors).toEqual([expect.stringContaining('at most 50')]);
    expect(withWorkload(alpha({ steps })).errors).toEqual([]);
  });

  it('are not compared between counts and percentages', () => {
    expect(withSteps({ replicas: '50%' }, { replicas: 2 }).errors).toEqual([]);
  });
});

describe('a Rollout', () => {
  it('gives its name, failureThreshold and paused to the workload', () => {
    const strategy = { paused: true, canary: { failureThreshold: '10%', steps: [{ replicas: 1 }] } };
    expect(withWorkload(rollout({}, { strategy })).spec).toMatchObject({
      paused: true,
      rollout: { name: 'gate', failureThreshold: '10%' },
    });
  });

  it('gates nothing when disabled, whatever style it has', () => {
    const { spec, problems } = withWorkload(
      rollout({ enableExtraWorkloadForCanary: true }, { disabled: true }),
    );
    expect(spec).not.toHaveProperty('rollout');
    expect(problems).toEqual([]);
  });

  it.each([
    ['trafficRoutingRef', rollout({ trafficRoutingRef: 'shared' })],
    ['trafficrouting', annotated({ 'rollouts.kruise.io/trafficrouting': 'shared' })],
    ['rollback-in-batch', annotated({ 'rollouts.kruise.io/rollback-in-batch': 'true' })],
    ['StatefulSet', rollout({}, { workloadRef: { ...target(), kind: 'StatefulSet' } })],
  ])('is refused by name for %s', (name, gate) => {
    expect(withWorkload(gate).errors).toEqual([
      expect.stringMatching(`${name}\\W* is not supported( yet)?; \\w`),
    ]);
  });

  it.each([
    ['needs exactly one of canary and blueGreen', rollout({}, { strategy: {} })],
    ['spec.workloadRef is required', rollout({}, { workloadRef: undefined })],
    ['needs ingress, gateway or customNetworkRefs', rollout({ trafficRoutings: [{ service: 'web' }] })],
    [
      'apiVersion must be rollouts.kruise.io/v1beta1 or',
      { ...rollout(), apiVersion: 'rollouts.kruise.io/v1' },
    ],
    ['must be partition or canary', alpha({}, { [style]: 'rolling' })],
  ])('is invalid: %s', (message, gate) => {
    expect(withWorkload(gate).errors).toEqual([expect.stringContaining(message)]);
  });

  it.each([
    ['trafficRoutings', rollout({ trafficRoutings })],
    ['traffic', rollout({ steps: [{ replicas: 1, traffic: '5%' }] })],
    ['matches', rollout({ steps: [{ replicas: 1, matches }] })],
    [
      'requestHeaderModifier',
      rollout({ steps: [{ replicas: 1, requestHeaderModifier: { remove: ['a'] } }] }),
    ],
    ['rollout-id', annotated({ 'rollouts.kruise.io/rollout-id': '7' })],
    ['rolling-style', annotated({ [style]: 'canary' })],
  ])('runs with a warning that %s has no effect', (name, gate) => {
    expect(withWorkload(gate)).toMatchObject({
      keys: ['shop/web'],
      warnings: [expect.stringMatching(`${name}\\W* has no effect`)],
    });
  });
});

describe('the style', () => {
  const extra = { enableExtraWorkloadForCanary: true };
  const blueGreen = (plan: object, spec = {}) => rollout({}, { strategy: { blueGreen: plan }, ...spec });

  it('is absent for partition, which a CloneSet falls back to', () => {
    expect(withWorkload(rollout()).spec.rollout).not.toHaveProperty('style');
    const { spec, warnings } = readObjects(cloneSet(), rollout(extra, { workloadRef: cloneSetTarget }));
    expect(spec.rollout).not.toHaveProperty('style');
    expect(warnings).toEqual([expect.stringContaining('except on a Deployment')]);
  });

  it('Canary carries the patched metadata', () => {
    const patchPodTemplateMetadata = { labels: { app: 'web-next' }, annotations: { note: 'new' } };
    expect(withWorkload(rollout({ ...extra, patchPodTemplateMetadata })).spec.rollout).toMatchObject({
      style: 'Canary',
      podMetadata: patchPodTemplateMetadata,
    });
  });

  it.each([
    [{}, { a: 'b' }, 'needs an extra-workload canary'],
    [extra, { 'pod-template-hash': 'a' }, 'is reserved'],
    [extra, { 'gitweir.io/cell': 'a' }, 'is reserved'],
    [extra, { a: 'two words' }, 'at most 63 letters'],
  ])('of %j refuses the patched labels %j', (canary, labels, message) => {
    expect(withWorkload(rollout({ ...canary, patchPodTemplateMetadata: { labels } })).errors).toEqual([
      expect.stringContaining(message),
    ]);
  });

  it('BlueGreen may route nothing, and waits even at a last step of 100%', () => {
    const steps = ['0%', '100%'].map((traffic) => ({ replicas: '100%', traffic }));
    const { spec, problems } = readObjects(
      deployment(),
      service(),
      ingress(),
      blueGreen({ steps, trafficRoutings }),
    );
    expect(problems).toEqual([]);
    expect(spec.rollout).toMatchObject({
      style: 'BlueGreen',
      steps: [0, 100].map((weight) => ({ pause: 'Approval', route: { weight } })),
    });
  });

  it('BlueGreen runs on a CloneSet too', () => {
    const gate = blueGreen({ steps: [{ replicas: 1 }] }, { workloadRef: cloneSetTarget });
    expect(readObjects(cloneSet(), gate).spec.rollout.style).toBe('BlueGreen');
  });
});

describe('a rollout-id', () => {
  const id = (value: string) => ({ 'rollouts.kruise.io/rollout-id': value });
  const specOf = (metadata: object, ...gates: object[]) =>
    readObjects(withMetadata(deployment(), metadata), ...gates).spec;

  it('is read from the annotation, else from the label', () => {
    expect(specOf({ annotations: id('7'), labels: id('6') }, rollout()).rolloutId).toBe('7');
    expect(specOf({ annotations: id(''), labels: id('6') }, rollout()).rolloutId).toBe('6');
  });

  it('makes a revision of its own, whether or not the Rollout is disabled', () => {
    const revisions = (gate: object) =>
      ['', '7', '8'].map((value) => specOf({ labels: id(value) }, gate).revision);
    expect(new Set(revisions(rollout())).size).toBe(3);
    expect(revisions(rollout({}, { disabled: true }))).toEqual(revisions(rollout()));
  });

  it('does not count without a Rollout', () => {
    const spec = specOf({ annotations: id('7') });
    expect(spec).not.toHaveProperty('rolloutId');
    expect(spec.revision).toBe(specOf({}, rollout()).revision);
  });
});

describe('v1alpha1', () => {
  it('takes a weight as the share of pods where replicas is absent', () => {
    const { spec, problems } = withWorkload(alpha({ steps: [{ weight: 20 }, { weight: 100 }] }));
    expect(spec.rollout.steps).toEqual([
      { replicas: '20%', pause: 'Approval' },
      { replicas: '100%', pause: 'None' },
    ]);
    expect(problems).toEqual([]);
  });

  it('defaults to an extra workload for a Deployment', () => {
    expect(withWorkload(alpha({}, {})).spec.rollout.style).toBe('Canary');
  });

  it('takes a weight as the share of requests too, and it may not fall', () => {
    const routed = (...steps: object[]) =>
      readObjects(deployment(), service(), ingress(), alpha({ trafficRoutings, steps }));
    expect(routed({ weight: 20 }, { weight: 60, replicas: 5 }).spec.rollout.steps).toEqual([
      { replicas: '20%', pause: 'Approval', route: { weight: 20 } },
      { replicas: 5, pause: 'Approval', route: { weight: 60 } },
    ]);
    expect(routed({ weight: 20 }, { weight: 10, replicas: 5 }).errors).toEqual([
      expect.stringContaining('less than the weight'),
    ]);
  });

  it('defaults to partition for a CloneSet', () => {
    expect(readObjects(cloneSet(), alpha({}, {}, cloneSetTarget))).toMatchObject({
      problems: [],
      spec: { rollout: { name: 'gate' } },
    });
  });
});
