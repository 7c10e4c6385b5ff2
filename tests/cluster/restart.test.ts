import { describe, expect } from 'vitest';
import { aWhile, eventually } from './support/eventually.js';
import { test } from './support/scene.js';
import { rolling, STEPS, subset, Web } from './support/web.js';

async function restart(scene) {
  const old = scene.podNames();
  expect(await scene.gitweir('restart', `${scene.namespace}/web`)).toMatchObject({ code: 0, stderr: '' });
  await eventually(() => expect(scene.podNames().filter((name) => old.includes(name))).toEqual([]));
}

describe.concurrent('gitweir restart', () => {
  test('replaces each pod of a paused release once, at its own revision and in its own subset', async ({
    scene,
  }) => {
    const web = new Web(scene);
    await web.commit({
      steps: STEPS,
      subsets: [subset('common', 1), subset('spot', 3)],
      strategy: rolling(1, 0),
    });
    await scene.restsAt({ 'common v1': 1, 'spot v1': 3 });
    scene.monitor.allow('v2', 1);
    await web.commit({ version: 'v2' });
    const layout = { 'common v1': 1, 'spot v1': 2, 'spot v2': 1 };
    await scene.pausesAt(1, layout);

    await restart(scene);
    await scene.runs(layout);
    await scene.pausesAt(1, layout);
    const pods = scene.podNames();
    await scene.agent.kill();
    scene.startAgent();
    await scene.sync({});
    await aWhile();
    expect(scene.podNames()).toEqual(pods);
  });

  test('hands a workload without a spread back afterwards, with no second restart', async ({ scene }) => {
    const web = new Web(scene);
    await web.commit({ steps: STEPS, replicas: 2, strategy: rolling(1, 0) });
    await scene.restsAt({ v1: 2 });
    await restart(scene);
    await scene.restsAt({ v1: 2 });
    expect((await scene.get('deployments')).spec.paused).toBeUndefined();
    await web.commit({ annotations: { note: 'applied again' } });
    await aWhile();
    expect(scene.monitor.born).toHaveLength(4);
  });
});
