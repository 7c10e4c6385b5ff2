import { expect, test } from 'vitest';
import { effectText } from '../../../agent/forge/plans/effect-text.js';
import { effectsOf } from '../../../agent/plan/effects.js';
import { approval, rollout, spread } from '../manifests/repository.js';
import { changesBetween, policy, revision, web } from './snapshots.js';

const [v1, v2, v3] = [1, 2, 3].map(revision);
const gate = rollout();
const atRest = { stable: v1, target: v1 };
const inFlight = { stable: v1, target: v2 };
const approve = (step: number, of = v2) => approval({ revision: of, step });
const decide = (decision: string) => approval({ revision: v2, decision, step: undefined });
const broken = { kind: 'ConfigMap' };

function effects(before, after, standing) {
  const filesOf = (objects) => ({
    'app.yaml': objects.filter(({ kind }) => kind !== 'Approval'),
    'approvals/web.yaml': objects.filter(({ kind }) => kind === 'Approval'),
  });
  return changesBetween(filesOf(before), filesOf(after)).workloads.flatMap((change) =>
    effectsOf(change, standing),
  );
}

const reselected = web(1, { selector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } });
const recreate = { strategy: { type: 'Recreate' } };
const running = [web(2), gate];

test.each(
  [
    [[], [web(1), gate], {}, [`first time**, at revision \`${v1}\``]],
    [[web(1)], [web(2)], {}, [`rolling update** to revision \`${v2}\``]],
    [[web(1, recreate)], [web(2, recreate)], {}, ['Stops all pods']],
    [[web(1), gate], running, atRest, ['Steps 1 and 2 wait for an approval']],
    [[web(1), gate], [...running, approve(2)], atRest, ['No step waits for an approval']],
    [[web(1), gate, approve(1)], [...running, approve(1)], atRest, ['if an earlier release has spent it']],
    [[web(1), gate], [...running, decide('abort')], atRest, ['Starts no release']],
    [[web(1), gate], [web(2)], atRest, ['Steps 1 and 2 wait', 'Removes or disables the Rollout']],
    [[], running, atRest, ['Starts a release']],
    [
      running,
      [web(3), gate],
      inFlight,
      [`release** of revision \`${v3}\``, `unfinished release** of \`${v2}\``],
    ],
    [running, [web(3), gate], atRest, ['Starts a release', 'Replaces']],
    [running, [web(1), gate], inFlight, [`\`${v2}\` and rolls back to the stable revision \`${v1}\``]],
    [running, [web(1), gate], { stable: v2, target: v2, previous: v1 }, ['Rolls back']],
    [running, [...running, approve(1)], inFlight, ['through step 1. Step 2 waits']],
    [running, [...running, approve(1, v3)], inFlight, ['has no effect']],
    [running, [...running, approve(1)], { stable: v2, target: v2 }, ['has no effect']],
    [[...running, approve(1)], running, inFlight, ['Withdraws']],
    [running, [...running, decide('abort')], inFlight, ['Aborts']],
    [[...running, decide('abort')], [...running, decide('retry')], inFlight, ['Retries']],
    [[...running, decide('abort')], running, inFlight, []],
    [running, [...running, broken, decide('abort')], inFlight, ['Aborts', 'Is not synced']],
    [[...running, broken], running, atRest, ['Is synced again', 'Starts a release']],
    [running, [], inFlight, ['Blocks']],
    [[web(1), gate], [], atRest, []],
    [[web(1)], [web(1, { replicas: 3 })], {}, ['from 10 to 3 replicas']],
    [[web(1)], [reselected], {}, ['Will be refused']],
    [[web(1)], [web(1), gate, spread()], {}, ['Adds a Rollout', 'Adds a WorkloadSpread']],
    [
      running,
      [web(2), rollout({ steps: [{ replicas: 1 }] })],
      inFlight,
      ['keeps the steps that it started with'],
    ],
    [running, [web(2), rollout({}, { disabled: true })], inFlight, ['Removes or disables the Rollout']],
    [[...running, policy({ gateRollbacks: true })], running, inFlight, ['Removes the ReleasePolicy']],
  ].map(([before, after, standing, texts]) => ({ before, after, standing, texts })),
)('case %#: $texts', ({ before, after, standing, texts }) => {
  expect(effects(before, after, standing).map(effectText)).toEqual(
    texts.map((text) => expect.stringContaining(text)),
  );
});

test('each step says how many pods it has and what it waits for', () => {
  const steps = [
    { replicas: 1 },
    { replicas: '20%', pause: { duration: 60 } },
    { replicas: '50%' },
    { replicas: '80%' },
    { replicas: '100%' },
  ];
  const checks = [{ name: 'errors', query: 'up', max: 0 }];
  const gates = [rollout({ steps }), policy({ checks, automaticSteps: [3], gateRollbacks: true })];
  const [release] = effects([web(1), ...gates], [web(2), ...gates, approve(1)], atRest);
  expect(release).toMatchObject({
    style: 'Partition',
    hasChecks: true,
    approvalMayBeSpent: false,
    steps: [
      { pods: 1, waitsFor: 'Approval', approved: true },
      { pods: 2, waitsFor: 'Timer', seconds: 60, approved: false },
      { pods: 5, waitsFor: 'Checks' },
      { pods: 8, waitsFor: 'Approval', approved: false },
      { pods: 10, waitsFor: 'None' },
    ],
  });
});
