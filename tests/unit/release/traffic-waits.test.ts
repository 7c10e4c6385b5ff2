import { expect, test } from 'vitest';
import { planRelease } from '../../../agent/release/planner/plan.js';
import { standingOf } from '../../../agent/report/release-standing.js';

const START = Date.parse('2030-01-01T00:00:00Z');
const revision = (id) => ({ id, template: {}, subsets: [] });
const routings = [{ service: 'web', gracePeriodSeconds: 3 }];
const record = {
  revision: 'new',
  routings,
  objects: [],
  pinnedServices: [],
  canaryLabels: {},
  pin: { revision: 'old', hash: 'old' },
  pending: [],
};

function cell(name, size, available = size) {
  return {
    name,
    revision: name,
    hash: name,
    subset: '',
    placement: '',
    extra: false,
    size,
    pods: size,
    ready: available,
    available,
    observed: true,
  };
}

function plan(ledger, cells, { seconds = 0, endpoints = true } = {}) {
  const network = {
    shows: () => true,
    canaryHasEndpoints: () => endpoints,
    canaryStillServes: () => endpoints,
  };
  const budget = { maxSurge: 0, maxUnavailable: 2 };
  return planRelease(ledger, {
    budget,
    replicas: 10,
    cells,
    network,
    halted: false,
    deadlineSeconds: 600,
    now: START + seconds * 1000,
  });
}

function inStep(replicas, weight, traffic = record) {
  const gate = { name: 'web', routings, steps: [{ replicas, pause: 'Approval', route: { weight } }] };
  return {
    stable: revision('old'),
    traffic,
    run: { target: revision('new'), gate, step: 1, approvedStep: 0, approvals: [] },
  };
}

test('a canary Service without endpoints gets no route, and the wait has a reason and a deadline', () => {
  const cells = [cell('old', 9), cell('new', 1)];
  const waiting = plan(inStep(1, 20), cells, { endpoints: false });
  const overdue = plan(waiting.ledger, cells, { endpoints: false, seconds: 600 });
  const standing = (result) => standingOf({ key: 'shop/web', plan: result, replicas: 10 });
  expect(overdue.ledger.traffic.route).toBeUndefined();
  expect(standing(waiting)).toMatchObject({
    phase: 'Progressing',
    message: expect.stringContaining('canary Service'),
  });
  expect(standing(overdue)).toMatchObject({
    phase: 'Blocked',
    message: expect.stringContaining('canary Service'),
  });
});

test('a step that replaces most pods shifts its weight as they come, and a smaller one only at the end', () => {
  expect(plan(inStep(8, 80), [cell('old', 6), cell('new', 4)]).ledger.traffic.route).toEqual({ weight: 40 });
  expect(plan(inStep(5, 80), [cell('old', 6), cell('new', 4)]).ledger.traffic.route).toBeUndefined();
});

test.each([
  { stable: 10, seconds: 0, routed: false },
  { stable: 9, seconds: 29, routed: true },
  { stable: 9, seconds: 30, routed: false },
  { stable: 7, seconds: 599, routed: true },
  { stable: 7, seconds: 600, routed: false },
  { stable: 0, seconds: 600, routed: true },
])(
  'after an abort with $stable of 10 stable pods available for $seconds s, the route stays: $routed',
  ({ stable, seconds, routed }) => {
    const traffic = { ...record, route: { weight: 50 }, refillingSince: new Date(START).toISOString() };
    const { ledger, resizes } = plan(
      { stable: revision('old'), traffic },
      [cell('old', 10, stable), cell('new', 5)],
      { seconds },
    );
    expect(ledger.traffic.route !== undefined).toBe(routed);
    expect(resizes).toEqual([]);
  },
);

test('the pin stays for as long as a withdrawn pod serves on its way out', () => {
  const after = (endpoints) =>
    plan({ stable: revision('old'), traffic: record }, [cell('old', 10), cell('new', 0)], { endpoints })
      .ledger.traffic;
  expect(after(true).pin).toEqual(record.pin);
  expect(after(false)).toMatchObject({ pin: undefined, closing: true });
});

test('pods that are ready now and then but never available get no route, and miss their deadline', () => {
  let ledger = inStep(8, 80);
  for (let seconds = 0; seconds <= 600; seconds += 100) {
    const flapping = { ...cell('new', 8, 0), ready: seconds % 200 === 0 ? 8 : 0 };
    ({ ledger } = plan(ledger, [cell('old', 2), flapping], { seconds }));
    expect(ledger.traffic.route).toBeUndefined();
  }
  expect(ledger.aborted.cause).toContain('no progress');
});
