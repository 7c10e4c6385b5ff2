import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { startAgent } from '../../lab/gitweir.js';
import { test } from './support/scene.js';
import { canaryAtFirstStep, Web } from './support/web.js';

async function startStandby(scene, onTestFinished) {
  const user = await scene.lab.createUser('standby');
  const standby = startAgent(
    ['--repo', scene.repository.url, '--name', scene.namespace, '--interval', '400ms'],
    {
      kubeconfig: user.kubeconfig,
      logFile: join(scene.info.dir, `standby-${scene.namespace}.log`),
    },
  );
  onTestFinished(() => standby.stop());
  await standby.waitUntil(() => standby.output().includes('standing by'));
  return { standby, writes: () => scene.lab.writesBy(user.username) };
}

async function holderOf({ lab, namespace }) {
  const path = `/apis/coordination.k8s.io/v1/namespaces/gitweir-system/leases/gitweir-${namespace}`;
  return (await lab.request('GET', path)).spec.holderIdentity;
}

describe.concurrent('two processes of one agent', () => {
  test('a leader that was frozen in mid-release is replaced, and on waking writes nothing', async ({
    scene,
    onTestFinished,
  }) => {
    await canaryAtFirstStep(scene);
    const { standby, writes } = await startStandby(scene, onTestFinished);
    expect(await writes()).toEqual([]);

    const leader = scene.agent;
    process.kill(leader.pid, 'SIGSTOP');
    scene.monitor.allow('v2', 2);
    await scene.decide('approve', '--step', '1');
    await scene.pausesAt(2, { v1: 2, v2: 2 });
    expect(await holderOf(scene)).toMatch(new RegExp(`_${standby.pid}$`));

    const before = await scene.writes();
    scene.monitor.allow('v2', 3);
    await scene.scale(5);
    process.kill(leader.pid, 'SIGCONT');
    expect(await leader.exited).toMatchObject({ code: 2 });
    expect(leader.output()).toContain('has taken over as leader');
    expect((await scene.writes()).slice(before.length).filter(({ dryRun }) => !dryRun)).toEqual([]);
    await scene.runs({ v1: 2, v2: 3 });
  });

  test('a leader that is stopped gives up its Lease, and deletes nothing', async ({
    scene,
    onTestFinished,
  }) => {
    const web = new Web(scene);
    await web.commit({ replicas: 1 });
    await scene.runs({ v1: 1 });
    const { standby } = await startStandby(scene, onTestFinished);
    expect(await scene.agent.stop()).toMatchObject({ code: 0 });
    await web.commit({ replicas: 2 });
    await scene.runs({ v1: 2 });

    expect(await standby.stop()).toMatchObject({ code: 0 });
    expect(await holderOf(scene)).toBeUndefined();
    expect(scene.monitor.born).toHaveLength(2);
  });
});
