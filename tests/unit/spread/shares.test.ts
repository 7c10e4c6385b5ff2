import { describe, expect, test } from 'vitest';
import { dealNewPods, remainingStablePods } from '../../../agent/spread/deal.js';
import { inheritPlacement, placementOf } from '../../../agent/spread/placement.js';
import { sharesOf } from '../../../agent/spread/shares.js';

const counts = (object) => new Map(Object.entries(object));

test.each([
  [[2, 8], 5, [2, 3]],
  [[2, 8], 12, [2, 8, 2]],
  [[3, undefined], 50, [3, 47]],
  [['20%', '80%'], 11, [3, 8]],
  [['34%', '33%', '33%'], 3, [2, 1, 0]],
  [['7%', undefined], 100, [7, 93]],
  [[], 4, [4]],
])('quotas of %j share %i pods as %j', (quotas, replicas, expected) => {
  const subsets = quotas.map((maxReplicas, index) => ({ name: `s${index}`, maxReplicas }));
  expect([...sharesOf(subsets, replicas).values()]).toEqual(expected);
});

describe('dealing new pods', () => {
  const shares = counts({ common: 2, spot: 8 });

  test('follows one proportional order', () => {
    const inCommon = [1, 2, 3, 5, 7, 8, 10].map((pods) => dealNewPods(shares, pods, new Map()).get('common'));
    expect(inCommon).toEqual([0, 0, 1, 1, 1, 2, 2]);
  });

  test('leaves running pods where they are', () => {
    expect(dealNewPods(shares, 2, counts({ common: 1 }))).toEqual(counts({ common: 1, spot: 1 }));
  });

  test('takes the seat for a pod in a new subset from the subset that has to shrink', () => {
    const stable = remainingStablePods(shares, counts({ common: 2, spot: 5, arm: 3 }), counts({ arm: 2 }));
    expect(stable).toEqual(counts({ common: 2, spot: 6 }));
  });
});

describe('stable pods during a release', () => {
  const running = (image) => ({ spec: { containers: [{ name: 'web', image }] } });
  const stable = [{ name: 'a', maxReplicas: 2, patch: running('v1') }, { name: 'b' }];

  test('follow new quotas and labels, but keep their approved containers', () => {
    const metadata = { labels: { tier: 'gold' } };
    const declared = [
      { name: 'a', maxReplicas: 5, patch: { metadata, ...running('v2') } },
      { name: 'b', patch: running('v2') },
    ];
    expect(inheritPlacement(stable, declared)).toEqual([
      { name: 'a', maxReplicas: 5, patch: { metadata, ...running('v1') } },
      { name: 'b' },
    ]);
  });

  test('stay out of a new subset that has containers of its own, and in a removed one that had', () => {
    expect(
      inheritPlacement(stable, [{ name: 'arm', maxReplicas: 1, patch: running('arm') }, ...stable]),
    ).toEqual(stable);
    expect(inheritPlacement(stable, [{ name: 'b' }])).toEqual(stable);
  });

  test('keep their placement hash, or an upgrade would replace them', () => {
    const subset = { name: 'spot', tolerations: [{ operator: 'Exists' }] };
    expect(placementOf(subset)).toBe('8e94f2a286');
    expect(placementOf({ ...subset, maxReplicas: 3, patch: running('v2') })).toBe(placementOf(subset));
  });
});

describe('even rounding', () => {
  const evenly = (quotas, replicas, fallbacks = []) => {
    const subsets = quotas.map((maxReplicas, index) => ({ name: `s${index}`, maxReplicas }));
    return [...sharesOf(subsets, replicas, { evenRounding: true, fallbacks }).values()];
  };

  test.each([
    [['34%', '33%', '33%'], 3, [1, 1, 1]],
    [['34%', '33%', '33%'], 4, [2, 1, 1]],
    [['34%', '33%', '33%'], 100, [34, 33, 33]],
    [['20%', '80%'], 11, [2, 9]],
    [['70%', '10%', '10%', '10%'], 4, [3, 1, 0, 0]],
    [['0%', '25%', undefined], 8, [0, 2, 6]],
  ])('shares %j of %i pods as %j', (quotas, replicas, expected) => {
    expect(evenly(quotas, replicas)).toEqual(expected);
  });

  test('takes no pod from a subset as the total grows', () => {
    const quotas = ['43%', '43%', '14%'];
    for (let replicas = 0; replicas < 100; replicas += 1) {
      const next = evenly(quotas, replicas + 1);
      expect(evenly(quotas, replicas).filter((pods, index) => pods > next[index])).toEqual([]);
    }
  });

  test('passes displaced pods on, but not beyond a quota', () => {
    expect(evenly(['40%', '30%', undefined], 10, [{ subset: 's0', seats: 1 }])).toEqual([1, 3, 6]);
  });
});
