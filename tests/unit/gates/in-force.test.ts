import { expect, test } from 'vitest';
import { inForce } from '../../../agent/gates/proof/in-force.js';

const rules = { minReviews: 1, fingerprint: 'strict' };
const rollout = { name: 'web', steps: [{ replicas: 1, pause: 'Approval' }] };
const approval = { revision: 'v2', decision: 'approve', step: 1 };
const proven = (commit) => ({ proof: { by: ['reviewer'], commit }, at: 0 });

/** Each round starts from what the one before it came to trust. */
function rounds(...commits) {
  let result = {};
  for (const [declared, evidence] of commits)
    result = inForce(
      { revision: 'v2', rollout, ...declared },
      { trust: result.trust },
      { rules, ...evidence },
      0,
    );
  return result;
}

test('a proof needs no forge again, unless the rules change', () => {
  const first = [{ approval }, { approval: proven('one') }];
  expect(rounds(first, [{ approval }]).toApproval).toBeUndefined();
  const stricter = { rules: { ...rules, fingerprint: 'stricter' } };
  expect(rounds(first, [{ approval }, stricter]).toApproval).toMatchObject({ reason: 'Unverified' });
  expect(
    rounds(first, [{ approval }, stricter], [{ approval }, { ...stricter, ...first[1] }]).toApproval,
  ).toBeUndefined();
});

test('a withdrawn approval does not come back on its old proof', () => {
  const first = [{ approval }, { approval: proven('one') }];
  expect(rounds(first, [{}], first).toApproval).toMatchObject({ reason: 'Unproven' });
  expect(rounds(first, [{}], [{ approval }, { approval: proven('two') }]).toApproval).toBeUndefined();
});

test('a pause holds without proof, and ending it takes proof only if it had one', () => {
  const refused = { gates: { refusal: 'pushed' } };
  expect(rounds([{}], [{ paused: true }, refused])).toMatchObject({
    spec: { paused: true },
    toGates: undefined,
  });
  expect(rounds([{}], [{ paused: true }, refused], [{}]).spec.paused).toBeUndefined();
  expect(rounds([{}], [{ paused: true }, { gates: proven('one') }], [{}, refused])).toMatchObject({
    spec: { paused: true },
    toGates: { reason: 'Unproven' },
  });
});

test('a pushed ReleasePolicy makes no step automatic', () => {
  const { spec } = rounds([{}], [{ policy: { automaticSteps: [1] } }, { gates: { refusal: 'pushed' } }]);
  expect(spec).toEqual({ revision: 'v2', rollout });
});
