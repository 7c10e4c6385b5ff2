import { describe, expect, test } from 'vitest';
import { occasionOf, policyFor, weighReadings } from '../../../agent/gates/checks.js';
import { fillIn } from '../../../agent/gates/query.js';
import { planRelease, takeIntent } from '../../../agent/release/planner/plan.js';
import { variablesOf } from '../../../agent/release/query-variables.js';

const START = Date.parse('2030-01-01T00:00:00Z');
const check = { name: 'errors', query: 'up', max: 1, intervalSeconds: 60, successes: 2, failureLimit: 1 };
const revision = (id) => ({ id, template: { spec: { id } }, subsets: [] });
const cell = (name, size, id = name) => ({
  name,
  revision: id,
  hash: id,
  subset: '',
  placement: '',
  extra: false,
  size,
  pods: size,
  ready: size,
  available: size,
  observed: true,
});
const gate = {
  name: 'web',
  steps: [
    { replicas: 1, pause: 'Approval' },
    { replicas: 2, pause: 'Approval' },
  ],
};

/** Gives a paused canary one answer a minute, and says where it stands a moment, or `later` ms, after the last. */
function after(
  answers,
  { approvedStep = 0, automaticSteps = [], later = 0, closure = undefined, replicas = 4 } = {},
) {
  const policy = { checks: [check], automaticSteps, windows: [], freezes: [] };
  const run = {
    target: revision('new'),
    gate,
    step: 1,
    approvedStep,
    approvals: [],
    pausedAt: new Date(START).toISOString(),
  };
  let ledger = { stable: revision('old'), run };
  let now = START;
  for (const answer of answers) {
    now += 60_000;
    const reading = {
      ...(Array.isArray(answer) ? { values: answer } : answer),
      occasion: occasionOf(run, check),
      askedAt: now,
    };
    // Every round sees the latest reading again.
    ledger = weighReadings(weighReadings(ledger, policy, [reading]), policy, [reading]);
  }
  const cells = replicas === 0 ? [] : [cell('old', 3), cell('new', 1)];
  const plan = planRelease(ledger, {
    policy,
    closure,
    cells,
    replicas,
    budget: { maxSurge: 1, maxUnavailable: 1 },
    deadlineSeconds: 600,
    now: now + later,
  });
  return plan.ledger.aborted?.cause ?? `step ${plan.ledger.run.step} waits for ${plan.wait.for}`;
}

describe('checks', () => {
  test('pass an automatic step, and no other', () => {
    expect(after([[0], [1]], { automaticSteps: [1] })).toBe('step 2 waits for Pods');
    expect(after([[0], [1]], { automaticSteps: [2] })).toBe('step 1 waits for Approval');
  });

  test('are not skipped by an approval, not even at zero replicas', () => {
    expect(after([[0]], { approvedStep: 2 })).toBe('step 1 waits for Checks');
    expect(after([], { approvedStep: 2, replicas: 0 })).toBe('step 1 waits for Checks');
    expect(after([[0], [0]], { approvedStep: 1 })).toBe('step 2 waits for Pods');
  });

  test.each([[[]], [[0, NaN]], [{ values: [0], gap: 'partial' }]])(
    'neither pass nor fail on %j, and start their row again',
    (answer) => {
      expect(after([[0], answer, answer, answer, [0]], { approvedStep: 1 })).toBe('step 1 waits for Checks');
    },
  );

  test('abort at one failure more than the limit, in any series', () => {
    expect(after([[2], [0]])).toBe('step 1 waits for Approval');
    expect(after([[2], [0], [0, NaN, Infinity]])).toBe('check errors failed at step 1: Infinity is above 1');
  });

  test('stop counting when they are stale, and do not open a closed window', () => {
    expect(after([[0], [0]], { approvedStep: 1, later: 76_000 })).toBe('step 1 waits for Checks');
    expect(after([[0], [0]], { approvedStep: 1, closure: { cause: 'closed', until: Infinity } })).toBe(
      'step 1 waits for Window',
    );
  });
});

test.each([
  [undefined, 'Pods'],
  [true, 'Window'],
])('in a closed window with gateRollbacks %s, a rollback waits for %s', (gateRollbacks, awaited) => {
  const ledger = takeIntent(
    { stable: revision('new'), previous: revision('old') },
    { revision: revision('old'), rollout: gate, gateRollbacks },
  );
  const situation = {
    closure: { cause: 'closed', until: Infinity },
    cells: [cell('new', 4)],
    replicas: 4,
    budget: { maxSurge: 1, maxUnavailable: 0 },
    now: START,
  };
  expect(planRelease(ledger, situation).wait.for).toBe(awaited);
});

test('a step that git makes automatic is not so in a release that has other steps', () => {
  const policy = { checks: [check], automaticSteps: [1, 2] };
  const automaticWith = (steps) => policyFor({ run: { gate }, gate: { steps } }, policy).automaticSteps;
  expect(automaticWith(gate.steps)).toEqual([1, 2]);
  expect(automaticWith([gate.steps[0], gate.steps[0], gate.steps[1]])).toEqual([1]);
});

describe('variables', () => {
  test('become quoted strings, outside strings and comments only', () => {
    const filled = fillIn('label_replace(up{a=$workload}, "b", "$1", "a", "(.*)") # $revision', {
      workload: 'x"} or up{\\',
    });
    expect(filled).toBe('label_replace(up{a="x\\"} or up{\\\\"}, "b", "$1", "a", "(.*)") # $revision');
  });

  test('for pods have no value when the names are cut before the revision', () => {
    const of = (name) =>
      variablesOf({ name, namespace: 'shop' }, 'new', 'old', [
        cell(`${name}-old`, 3, 'old'),
        cell(`${name}-new`, 1, 'new'),
      ]);
    expect(of('web.eu').canaryPods).toBe('(web\\.eu-new-)[a-z0-9]{5}');
    expect(fillIn('up{pod=~$canaryPods}', of('w'.repeat(60)))).toEqual({ missing: 'canaryPods' });
  });
});
