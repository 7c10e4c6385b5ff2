import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../agent/kube/objects.js';
import { drawRelease } from '../../agent/report/draw-release.js';
import type { Release, ReleaseStatus } from '../../schemas/types/release.js';
import { readExample } from '../example.js';
import { runGitweir } from '../gitweir.js';
import { connectLab, type LabClient, type LabInfo } from '../lab.js';
import type { RunningProcess } from '../process.js';
import type { Host } from './host.js';
import type { Screen } from './screen.js';

export interface Stage {
  lab: LabInfo;
  host: Host;
  screen: Screen;
  agent: RunningProcess;
}

interface Pod extends KubeObject {
  spec: { nodeName?: string; containers: { image: string }[] };
}

export const RELEASE = '/apis/gitweir.io/v1alpha1/namespaces/shop/releases/web';
const READING_TIME_MS = 2500;

/** Plays the canary-with-spread example. All that it prints of the cluster, it has read from there. */
export async function tellStory({ lab, host, screen, agent }: Stage): Promise<void> {
  const cluster = connectLab(lab);
  const { repository, invitation } = host;

  async function watchUntil(reached: (status: ReleaseStatus) => boolean): Promise<void> {
    await agent.waitUntil(async () => {
      const release = await cluster.request<Release>('GET', RELEASE);
      screen.draw(drawRelease(release));
      return release.status !== undefined && reached(release.status);
    });
    screen.say(`\n    Counted by node: ${await podsByNodePool(cluster)}`);
    await sleep(READING_TIME_MS);
  }

  async function approve(step: number): Promise<void> {
    const args = ['approve', 'shop/web', '--step', String(step)];
    const { code, stderr } = await runGitweir(args, { kubeconfig: lab.kubeconfig, cwd: repository.workDir });
    if (code !== 0) throw new Error(stderr);
    const commit = await repository.commit({}, `Approve step ${step} of web`);
    screen.say(`    $ gitweir ${args.join(' ')}, committed as ${commit.slice(0, 7)}`);
  }

  const files = await readExample('canary-with-spread');
  screen.say(
    '\n1. A commit declares 10 pods: 2 on common nodes and 8 on spot nodes. (● stable, ◆ new, hollow if not ready)',
  );
  await repository.commit(files, 'Run web');
  await watchUntil(({ phase }) => phase === 'Healthy');

  screen.say('\n2. A commit changes the image to web:v2. The canary stops at its first step.');
  await repository.commit(
    { 'web.yaml': files['web.yaml']?.replace('web:v1', 'web:v2') ?? null },
    'Release v2',
  );
  await watchUntil(({ phase, pullRequest }) =>
    invitation ? pullRequest !== undefined : phase === 'AwaitingApproval',
  );
  const { stdout } = await cluster.kubectl(['get', 'releases', '-A']);
  screen.say(`\n    $ kubectl get releases -A\n${stdout.trimEnd().replace(/^/gm, '    ')}`);
  if (invitation !== undefined) {
    screen.say(invitation);
    return;
  }
  await sleep(READING_TIME_MS);

  screen.say('\n3. An approval commit moves it on, by one step.');
  await approve(1);
  await watchUntil(({ phase, currentStepIndex }) => phase === 'AwaitingApproval' && currentStepIndex === 2);

  screen.say('\n4. Another lets it finish.');
  await approve(2);
  await watchUntil(({ phase }) => phase === 'Healthy');
}

/** From the pods and their nodes, so that it does not rest on what the agent says of itself. */
async function podsByNodePool(cluster: LabClient): Promise<string> {
  const { items: nodes } = await cluster.request<{ items: KubeObject[] }>('GET', '/api/v1/nodes');
  const { items: pods } = await cluster.request<{ items: Pod[] }>('GET', '/api/v1/namespaces/shop/pods');
  const imagesByPool = new Map<string, string[]>();
  for (const { metadata, spec } of pods) {
    if (metadata.deletionTimestamp !== undefined) continue;
    const pool =
      nodes.find((node) => node.metadata.name === spec.nodeName)?.metadata.labels?.['biz.type'] ?? 'no node';
    imagesByPool.set(pool, [
      ...(imagesByPool.get(pool) ?? []),
      spec.containers[0]?.image.split(':')[1] ?? '',
    ]);
  }
  const describe = ([pool, images]: [string, string[]]): string => {
    const counts = [...new Set(images)]
      .sort()
      .map((tag) => `${images.filter((other) => other === tag).length} × ${tag}`);
    return `${pool} ${images.length} (${counts.join(', ')})`;
  };
  return [...imagesByPool].map(describe).sort().join(', ');
}
