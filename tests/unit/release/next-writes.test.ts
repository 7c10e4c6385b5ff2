import { expect, test } from 'vitest';
import { nextWrites } from '../../../agent/release/custody/next-writes.js';
import { readCells } from '../../../agent/release/custody/read-cells.js';

const template = {
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'web', image: 'web:v1' }] },
};
const stable = { id: 'old', template, subsets: [{ name: 'spot' }] };

function writesWhile({ observedGeneration, guarded = false }) {
  const metadata = { name: 'web', generation: 2, labels: { 'gitweir.io/held': 'true' } };
  const live = { metadata, spec: { replicas: 2, template }, status: { observedGeneration } };
  const marks = guarded && {
    labels: { 'gitweir.io/cell': 'true' },
    annotations: { 'gitweir.io/size': '2', 'gitweir.io/revision': 'old' },
  };
  const cells = readCells(
    live,
    [{ metadata: { name: 'web-1', ...marks }, spec: { replicas: 2, template } }],
    stable,
  );
  const plan = {
    ledger: { stable },
    rows: [{ cell: cells[0], wanted: 0 }],
    resizes: [{ cell: cells[0], size: 1 }],
  };
  const custody = {
    declared: live,
    live,
    cells,
    plan,
    guardsAct: true,
    isDue: () => false,
    isDrift: () => false,
  };
  return nextWrites(custody).map(({ purpose }) => purpose);
}

test('no ReplicaSet is guarded until the controller has seen the hold, and none is resized until it is guarded', () => {
  expect(writesWhile({ observedGeneration: 1 })).toEqual([]);
  expect(writesWhile({ observedGeneration: 2 })).toEqual(['guard web-1 at 2']);
});

test('guarded cells are resized even when the guard keeps the controller from reporting', () => {
  expect(writesWhile({ observedGeneration: 1, guarded: true })).toEqual(['resize web-1 from 2 to 1']);
});
