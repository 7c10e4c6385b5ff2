import { expect, test } from 'vitest';
import { planResizes } from '../../../agent/release/planner/resize.js';

function row(name, size, wanted, counts = {}) {
  const [revision, subset = ''] = name.split('/');
  const cell = {
    name,
    revision,
    subset,
    size,
    pods: size,
    ready: size,
    available: size,
    observed: true,
    ...counts,
  };
  return { cell, wanted };
}

function resizes(rows, { replicas, surge = 0, unavailable = 0, allowed = undefined, serving = [] }) {
  const limits = { surge, maxPods: replicas + surge, minAvailable: replicas - unavailable };
  const allowance = { target: { id: 'new' }, pods: allowed ?? replicas, capped: allowed !== undefined };
  const planned = planResizes({ rows, limits, stableRevision: 'old', allowance, serving });
  return Object.fromEntries(planned.map(({ cell, size }) => [cell.name, size]));
}

const unready = { ready: 0, available: 0 };

test('a new pod that is still on its way out counts toward the step', () => {
  const rows = (leaving) => [row('old', 3, 3), row('new/a', 0, 0, { pods: leaving }), row('new/b', 0, 1)];
  expect(resizes(rows(1), { replicas: 4, surge: 2, allowed: 1 })).toEqual({});
  expect(resizes(rows(0), { replicas: 4, surge: 2, allowed: 1 })).toEqual({ 'new/b': 1 });
});

test('a cell that has just shrunk does not grow until its pods are gone', () => {
  const rows = (counts) => [row('old', 2, 4, counts)];
  expect(resizes(rows({ pods: 3, ready: 3, available: 3 }), { replicas: 4 })).toEqual({});
  expect(resizes(rows({ observed: false }), { replicas: 4 })).toEqual({});
  expect(resizes(rows({}), { replicas: 4 })).toEqual({ old: 4 });
});

test('unready stable pods go no faster than new pods become available', () => {
  const rows = (counts) => [row('old', 8, 0, unready), row('new', 2, 10, counts)];
  expect(resizes(rows(unready), { replicas: 10, unavailable: 2 })).toEqual({});
  expect(resizes(rows({}), { replicas: 10, unavailable: 2 })).toEqual({ old: 6 });
});

test('a subset retires a pod for the surge pod that it gained', () => {
  const rows = [row('old/a', 1, 0), row('old/b', 1, 0), row('new/a', 1, 1), row('new/b', 0, 1)];
  expect(resizes(rows, { replicas: 2, surge: 1 })).toEqual({ 'old/a': 0 });
});

test('a revision that a Service selects alone keeps its last pod, whatever the budget', () => {
  const rows = [row('old', 2, 0), row('new', 2, 2)];
  expect(resizes(rows, { replicas: 2, unavailable: 2, serving: ['old'] })).toEqual({ old: 1 });
});
