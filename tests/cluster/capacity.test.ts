import { describe, expect } from 'vitest';
import { readExample } from '../../lab/example.js';
import { aWhile, eventually } from './support/eventually.js';
import { subsetOf } from './support/pod-monitor.js';
import { test } from './support/scene.js';
import { spotPool } from './support/spot-pool.js';

const HOME = { 'spot v1': 8, 'common v1': 2 };
const quotas = (spot) => [{ name: 'spot', maxReplicas: spot }, { name: 'common' }];

async function runExample(scene, edit) {
  const { 'web.yaml': text } = await readExample('spot-fallback');
  scene.monitor.allow('v1');
  scene.monitor.expectTerms({ replicas: 10, subsets: quotas(8), maxSurge: 0, maxUnavailable: 2 });
  await scene.sync({ 'web.yaml': edit(text.replaceAll('shop', scene.namespace)) });
}

describe.concurrent('when spot nodes vanish', () => {
  test('Adaptive falls back, and returns to 2 and 8 without a dip', async ({ scene, onTestFinished }) => {
    const pool = spotPool(scene, onTestFinished);
    await pool.add(4);
    await runExample(scene, (text) => text.replace('Seconds: 60', 'Seconds: 2'));
    await scene.restsAt(HOME);

    // From here on a probe may add one pod, and the agent may take no ready pod away from fewer than eleven.
    const terms = { maxUnavailable: 0, maxSurge: 1 };
    scene.monitor.expectTerms({ ...terms, subsets: quotas(0) });
    scene.monitor.settle();
    scene.monitor.expectTerms({ subsets: quotas(8) });
    await pool.vanish();
    const subsets = [
      { name: 'spot', wanted: 0 },
      { name: 'common', wanted: 10, ready: 10 },
    ];
    await scene.releaseReports({
      phase: 'Healthy',
      subsets,
      warnings: [expect.stringContaining('spot has room for only 0')],
    });

    const failedProbes = async () => (await scene.get('releases')).status.ledger.fallbacks[0].failures;
    await eventually(async () => expect(await failedProbes()).toBeGreaterThan(0));
    await scene.agent.kill();
    scene.startAgent();
    const fallen = scene.monitor.born.length;
    await pool.add(4);
    await scene.restsAt(HOME);
    await eventually(async () => expect(await scene.releaseReports({})).not.toHaveProperty('warnings'));
    expect(new Set(scene.monitor.born.slice(fallen).map(subsetOf))).toEqual(new Set(['spot']));
  });

  test('Fixed waits, and says for what', async ({ scene, onTestFinished }) => {
    const pool = spotPool(scene, onTestFinished);
    await pool.add(3);
    await runExample(scene, (text) => text.replace(/type: Adaptive\n.*/, 'type: Fixed'));
    const counts = { wanted: 8, ready: 6, pending: 2 };
    await scene.releaseReports({
      message: expect.stringMatching(/no node for 2 in spot: .*2 Too many pods/),
      subsets: [
        { name: 'spot', ...counts, revisions: [counts] },
        { name: 'common', ready: 2 },
      ],
    });
    await aWhile();
    expect((await scene.gitweir('status', `${scene.namespace}/web`)).stdout).toMatch(
      /spot .* 6\/8 ready, 2 pending/,
    );
    expect(scene.layout()).toEqual(HOME);

    await pool.vanish();
    await pool.add(4);
    await scene.restsAt(HOME);
  });
});
