import { describe, expect, test } from 'vitest';
import { AdaptiveSimulation } from '../../property/support/adaptive-simulation.js';
import { Simulation } from '../../property/support/simulation.js';
import { countBy } from '../../support/expected.js';

// The real planner against modelled ReplicaSets, which also checks the promises at each resize.

const subsetsOf = (quotas) =>
  Object.entries(quotas).map(([name, maxReplicas]) => ({
    name,
    maxReplicas,
    patch: { spec: { nodeSelector: { name } } },
  }));
const ZONES = { a: '34%', b: '33%', c: '33%' };
const surge = (maxSurge, maxUnavailable = 0) => ({ maxSurge, maxUnavailable });

/** Even shares are stated by each test, so the model holds only each subset's quota against them. */
function running(replicas, quotas, options = {}) {
  const Model = options.spread ? AdaptiveSimulation : Simulation;
  return new Model({ replicas, subsets: subsetsOf(quotas), budget: surge(1), ...options });
}

function after(workload, ...actions) {
  for (const action of actions) workload.act(action);
  workload.quiesce();
  return countBy(workload.cluster.committed(), ({ subset }) => subset);
}

const scale = (replicas) => ({ type: 'scale', replicas });
const commit = (revision) => ({ type: 'commit', revision });
const wait = (seconds) => ({ type: 'wait', seconds });
const room = (subset, pods) => ({ type: 'setRoom', subset, pods });
const podsOf = (workload) => workload.cluster.pods().map(({ pod }) => pod);
const revisionsOf = (workload) => countBy(workload.cluster.committed(), ({ revision }) => revision);
const survivorsOf = (pods, workload) => pods.filter((pod) => podsOf(workload).includes(pod)).length;

describe('scaling', () => {
  test('pools capped at 4, 2 and nothing go from 4/0/0 to 4/2/1', () => {
    const workload = running(4, { a: 4, b: 2, c: undefined });
    expect(after(workload)).toEqual({ a: 4 });
    expect(after(workload, scale(7))).toEqual({ a: 4, b: 2, c: 1 });
  });

  test('percentages hold on the way down, and even rounding leaves no zone empty', () => {
    expect(after(running(9, ZONES), scale(3))).toEqual({ a: 2, b: 1 });
    const even = running(30, ZONES, { spread: { evenRounding: true } });
    expect(after(even, scale(9))).toEqual({ a: 3, b: 3, c: 3 });
    expect(after(even, scale(3))).toEqual({ a: 1, b: 1, c: 1 });
  });

  test('60% and 40% of ten are six and four', () => {
    expect(after(running(10, { spot: '60%', demand: '40%' }))).toEqual({ spot: 6, demand: 4 });
  });

  test('a floor of three on-demand pods holds through scaling and updates', () => {
    const workload = running(2, { demand: 3, spot: undefined });
    expect(after(workload)).toEqual({ demand: 2 });
    expect(after(workload, scale(9), commit('v2'))).toEqual({ demand: 3, spot: 6 });
    expect(after(workload, scale(4), commit('v3'))).toEqual({ demand: 3, spot: 1 });
  });

  test('scaling in takes exactly the pods of the later subset', () => {
    const workload = running(20, { reserved: 15, demand: undefined });
    const reserved = workload.cluster.scheduledIn('reserved').map(({ pod }) => pod);
    expect(after(workload, scale(15))).toEqual({ reserved: 15 });
    expect(survivorsOf(reserved, workload)).toBe(15);
  });

  test('the share of new pods does not drift as an autoscaler goes up and down', () => {
    const rollout = { name: 'web', steps: [{ replicas: '20%', pause: 'Approval' }] };
    const workload = running(10, { a: '50%', b: '50%' }, { rollout });
    after(workload, commit('v2'));
    for (const [replicas, fresh] of [
      [37, 8],
      [11, 3],
      [40, 8],
      [13, 3],
      [10, 2],
    ]) {
      after(workload, scale(replicas));
      expect(revisionsOf(workload)).toEqual({ v1: replicas - fresh, v2: fresh });
    }
  });
});

describe('an update', () => {
  test('retires an old pod from the subset that the surge pod went to', () => {
    const workload = running(10, { common: 2, spot: 8 });
    workload.act(commit('v2'));
    const surged = new Set();
    while (workload.ledger.stable.id !== 'v2') {
      workload.round();
      const { common, spot } = countBy(workload.cluster.committed(), ({ subset }) => subset);
      surged.add(`${common}/${spot}`);
    }
    expect([...surged].sort()).toEqual(['2/8', '2/9', '3/8']);
  });

  test('has one budget across all subsets, and waits for minReadySeconds', () => {
    const workload = running(9, { a: 3, b: 3, c: 3 }, { budget: surge(0, 2), minReadySeconds: true });
    workload.act(commit('v2'));
    const available = [];
    while (workload.ledger.stable.id !== 'v2') {
      workload.round();
      available.push(podsOf(workload).filter((pod) => pod.available).length);
    }
    expect(Math.min(...available)).toBe(7);
  });

  test.each([surge(0, 1), surge(1), surge('100%'), surge(2, 2)])(
    'ends in the same layout with %j',
    (budget) => {
      const workload = running(5, ZONES, { budget, spread: { evenRounding: true } });
      for (const action of [commit('v2'), { type: 'restart' }, commit('v3')])
        expect(after(workload, action)).toEqual({ a: 2, b: 2, c: 1 });
    },
  );
});

describe("a CloneSet's partition", () => {
  test('keeps one pod in each zone at every stop', () => {
    const workload = running(3, { a: 1, b: 1, c: 1 }, { staging: { partition: 2 } });
    expect(after(workload, commit('v2'))).toEqual({ a: 1, b: 1, c: 1 });
    expect(revisionsOf(workload)).toEqual({ v1: 2, v2: 1 });
    workload.staging = undefined;
    expect(after(workload)).toEqual({ a: 1, b: 1, c: 1 });
    expect(workload.ledger.stable.id).toBe('v2');
  });

  test.each([
    ['50%', 5, { v1: 3, v2: 2 }],
    ['99%', 5, { v1: 4, v2: 1 }],
    ['99%', 1, { v1: 1 }],
    ['100%', 5, { v1: 5 }],
    [9, 5, { v1: 5 }],
    [2, 0, {}],
  ])('of %s with %i replicas rests at %j, and promotes nothing', (partition, replicas, revisions) => {
    const workload = running(replicas, {}, { staging: { partition } });
    after(workload, commit('v2'));
    after(workload, wait(3600));
    expect(revisionsOf(workload)).toEqual(revisions);
    expect(workload.plan.wait.for).toBe('Partition');
  });
});

describe('an edit of the spread', () => {
  test.each([
    ['a quota', { a: 3, b: undefined }, 9],
    ['the order', { b: 7, a: undefined }, 9],
    ['a new last subset', { a: 2, b: 6, c: undefined }, 8],
    ['a removed subset', { b: undefined }, 8],
  ])('moves only the pods that must move: %s', (_edit, quotas, staying) => {
    const workload = running(10, { a: 2, b: undefined });
    const pods = podsOf(workload);
    after(workload, { type: 'editSpread', subsets: subsetsOf(quotas) });
    expect(survivorsOf(pods, workload)).toBe(staying);
  });
});

describe('an adaptive spread', () => {
  const adaptive = (rescheduleSeconds, options) => ({ spread: { rescheduleSeconds }, ...options });

  test('moves only the pods that found no room', () => {
    const workload = running(2, { fixed: undefined, serverless: undefined }, adaptive(30));
    expect(after(workload, room('fixed', 6), scale(10))).toEqual({ fixed: 10 });
    expect(after(workload, wait(31))).toEqual({ fixed: 6, serverless: 4 });
  });

  test('gives each subset the whole delay, however long, and skips none that gets nodes in time', () => {
    const workload = running(0, { a: 4, b: 4, c: 4, d: undefined }, adaptive(1800));
    after(workload, room('a', 0), room('b', 0), scale(4));
    expect(after(workload, wait(1799))).toEqual({ a: 4 });
    expect(after(workload, wait(2))).toEqual({ b: 4 });
    expect(after(workload, wait(1799))).toEqual({ b: 4 });
    after(workload, room('b', 4));
    expect(podsOf(workload).filter(({ available }) => available)).toHaveLength(4);
    expect(workload.ledger.fallbacks.map(({ subset }) => subset)).toEqual(['a']);
  });

  test('tries one pod at a time, further and further apart, and then returns as far as there is room', () => {
    const workload = running(10, { spot: 8, common: undefined }, adaptive(10, { budget: surge(0, '20%') }));
    after(workload, room('spot', 0));
    expect(after(workload, wait(11))).toEqual({ common: 10 });
    const pauses = [];
    for (let probes = 0; probes < 6; probes += 1) {
      pauses.push((workload.plan.wakeAt - workload.now) / 1000);
      expect(after(workload, wait(pauses.at(-1)))).toEqual({ spot: 1, common: 10 });
      expect(after(workload, wait(10))).toEqual({ common: 10 });
    }
    expect(pauses).toEqual([10, 20, 40, 80, 120, 120]);
    after(workload, room('spot', 5), wait(120));
    expect(after(workload, wait(10))).toEqual({ spot: 5, common: 5 });
    workload.checkReturns();
  });

  test('makes room for the surge of an update in a subset that is exactly full, and misses no deadline', () => {
    const rollout = { name: 'web', steps: [{ replicas: '100%', pause: 'None' }] };
    const workload = running(10, { spot: 8, common: undefined }, adaptive(900, { rollout }));
    after(workload, room('spot', 8), commit('v2'));
    workload.runUntil(() => !workload.ledger.fallbacks && workload.isWhole(), 'the update is stuck');
    expect(workload.ledger.stable.id).toBe('v2');
    expect(after(workload)).toEqual({ spot: 8, common: 2 });
  });

  test('lets a release go on while a probe waits for a node', () => {
    const steps = [
      { replicas: 2, pause: 'Approval' },
      { replicas: 4, pause: 'Approval' },
    ];
    const workload = running(
      6,
      { spot: 4, common: undefined },
      adaptive(300, { rollout: { name: 'web', steps } }),
    );
    after(workload, room('spot', 0));
    after(workload, wait(301));
    after(workload, commit('v2'));
    expect(after(workload, wait(300))).toEqual({ spot: 1, common: 6 });
    expect(workload.plan.wait).toEqual({ for: 'Approval', step: 1 });
    after(workload, { type: 'approve', step: 1 });
    expect(workload.plan.wait).toEqual({ for: 'Approval', step: 2 });
  });
});

describe('moving new pods', () => {
  const restart = { type: 'restart' };
  const tolerant = (workload) => ({
    type: 'editSpread',
    subsets: workload.git.subsets.map((subset) => ({ ...subset, tolerations: [{ operator: 'Exists' }] })),
  });

  /** The fewest available pods of v2 on the way. */
  function lowPoint(workload, action) {
    workload.act(action);
    let fewest = Infinity;
    for (let rounds = 0; rounds < 100; rounds += 1) {
      workload.round();
      fewest = Math.min(
        fewest,
        workload.cluster.staysAvailable(({ revision }) => revision === 'v2'),
      );
    }
    return fewest;
  }

  test.each([surge(1), surge(0, 1)])(
    'does not take a partition back to the stable revision, with %j',
    (budget) => {
      const workload = running(10, { a: 2, b: 8 }, { budget, staging: { partition: 1 } });
      after(workload, commit('v2'));
      const pods = podsOf(workload);
      expect(lowPoint(workload, restart)).toBe(8);
      expect(survivorsOf(pods, workload)).toBe(0);
      expect(revisionsOf(workload)).toEqual({ v1: 1, v2: 9 });
    },
  );

  test.each(['BlueGreen', 'Canary', 'Partition'])(
    'keeps the route of a %s step, and the pods behind it',
    (style) => {
      const steps = [{ replicas: 8, pause: 'Approval', route: { weight: 80 } }];
      const rollout = { name: 'web', style, steps, routings: [{ service: 'web', gracePeriodSeconds: 3 }] };
      const workload = running(10, { a: 2, b: 8 }, { rollout });
      after(workload, commit('v2'));
      const pods = podsOf(workload);
      expect(lowPoint(workload, tolerant(workload))).toBe(7);
      expect(workload.ledger.traffic.route.weight).toBe(80);
      expect(survivorsOf(pods, workload)).toBe(0);
    },
  );

  test('waits while none could be started in their place', () => {
    const steps = [1, 6].map((replicas) => ({ replicas, pause: 'Approval' }));
    const workload = running(10, { a: 2, b: 8 }, { rollout: { name: 'web', steps } });
    after(workload, commit('v2'), { type: 'approve', step: 1 });
    after(workload, { type: 'withdraw' }, restart);
    expect(revisionsOf(workload)).toEqual({ v1: 4, v2: 6 });
  });
});

describe('an adaptive spread under strain', () => {
  const spot = (replicas, rescheduleSeconds, options) =>
    running(replicas, { spot: 8, common: undefined }, { spread: { rescheduleSeconds }, ...options });

  test('returns although the fallback is full too', () => {
    const workload = spot(10, 30);
    after(workload, room('common', 4), room('spot', 0));
    after(workload, wait(31));
    expect(after(workload, room('spot', 8), wait(30))).toEqual({ spot: 8, common: 2 });
  });

  test('does not abort a canary whose node comes after the progress deadline', () => {
    const workload = spot(10, 900, { rollout: { name: 'web', steps: [{ replicas: 1, pause: 'Approval' }] } });
    after(workload, room('spot', 8), commit('v2'));
    after(workload, wait(700));
    workload.act(room('spot', 9));
    for (const pod of workload.cluster.pods()) workload.cluster.schedule(pod);
    after(workload);
    expect(workload.plan.wait).toEqual({ for: 'Approval', step: 1 });
  });

  test('keeps its probe waiting for a node while an autoscaler works', () => {
    const workload = spot(10, 300);
    after(workload, room('spot', 0));
    after(workload, wait(301));
    after(workload, wait(300));
    const { probe } = workload.ledger;
    expect(after(workload, wait(120), scale(11))).toEqual({ spot: 1, common: 11 });
    expect(after(workload, wait(120), scale(10))).toEqual({ spot: 1, common: 10 });
    expect(workload.ledger.probe).toEqual(probe);
  });

  test('never runs a single pod twice under Recreate', () => {
    const workload = spot(1, 30, { budget: { ...surge(0, 1), recreate: true } });
    after(workload, room('spot', 0));
    after(workload, wait(31));
    expect(after(workload, wait(1000))).toEqual({ common: 1 });
  });
});
