import { expect, test } from 'vitest';
import { deployment, read, readObjects, rollout } from './repository.js';

const policy = (spec, name = 'web') => ({
  apiVersion: 'gitweir.io/v1alpha1',
  kind: 'ReleasePolicy',
  metadata: { name, namespace: 'shop' },
  spec,
});
const check = (fields = {}) => ({
  checks: [{ name: 'errors', query: 'up{namespace=$namespace}', max: 0, ...fields }],
});
const window = (fields = {}) => ({ windows: [{ cron: '0 9 * * 1-5', duration: '8h', ...fields }] });

test('a ReleasePolicy is compiled into its workload with its defaults, changes no revision and is not applied', () => {
  const { spec, errors, objects } = readObjects(deployment(), rollout(), policy({ ...check(), ...window() }));
  expect([errors, objects, spec.revision]).toEqual([[], [], readObjects(deployment()).spec.revision]);
  expect(spec.policy).toMatchObject({
    checks: [{ intervalSeconds: 60, successes: 3, failureLimit: 0 }],
    windows: [{ minutes: 480, timeZone: 'UTC' }],
  });
});

test.each([
  [check({ max: undefined }), 'needs min or max'],
  [check({ min: 1 }), 'may not be above max'],
  [check({ max: '1%' }), 'must be a number'],
  [check({ query: 'up{pod="$canaryPods"}' }), 'inside quotes'],
  [check({ query: 'up{pod=$canary}' }), 'uses $canary, which is none of'],
  [check({ failurelimit: 1 }), 'did you mean failureLimit'],
  [{ automaticSteps: [1] }, 'needs checks'],
  [{ ...check(), automaticSteps: [3] }, 'that waits for an approval'],
  [window({ cron: '0 0 9 * * 1' }), 'five valid fields'],
  [window({ cron: '0 9 13 * 5' }), 'but not both'],
  [window({ duration: '8' }), 'as in 90m'],
  [window({ timeZone: 'Berlin' }), 'such as Europe/Berlin'],
])('%j is refused, and holds its workload in another folder', (spec, advice) => {
  const { errors, keys } = read({
    'web/app.yaml': [deployment(), rollout()],
    'gates/policy.yaml': JSON.stringify(policy(spec)),
  });
  expect(errors).toEqual([expect.stringContaining(advice)]);
  expect(errors[0]).toMatch(/^gates\/policy.yaml:1:\d+: /);
  expect(keys).toEqual([]);
});

test.each([
  ['is named after the Rollout', policy(window(), 'gate')],
  ['has a slip in its name', policy(window(), 'wbe')],
  ['has a slip in its kind', { ...policy(window()), kind: 'ReleasePolcy' }],
  ['does not parse', 'kind: ReleasePolicy\nmetadata: {name: web\n'],
])('one that %s does not leave the workload unguarded', (_fault, file) => {
  const { errors, keys } = read({ 'web/app.yaml': [deployment(), rollout()], 'gates/policy.yaml': file });
  expect([errors.length, keys]).toEqual([1, []]);
});

test('one without a Rollout, or whose checks would never be read, is refused', () => {
  expect(readObjects(deployment(), policy(window())).errors).toEqual([
    expect.stringContaining('needs a Rollout'),
  ]);
  const hasty = rollout({ steps: [{ replicas: '100%' }] });
  expect(readObjects(deployment(), hasty, policy(check())).errors).toEqual([
    expect.stringContaining('would never be read'),
  ]);
});
