import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { AgentSource } from '../schemas/types/agent-status.js';
import type { GitSource } from './git/git-source.js';
import { GuardMonitor } from './install/guard-monitor.js';
import { unservedCrd } from './install/install.js';
import type { KubeClient } from './kube/client.js';
import { Discovery } from './kube/discovery.js';
import { NAMESPACES, objectPath } from './kube/resources.js';
import { WorkloadController } from './release/controller.js';
import { AgentStatusWriter } from './report/agent-status-writer.js';
import { Syncer } from './sync/syncer.js';

export interface AgentOptions {
  name: string;
  namespace: string;
  source: AgentSource;
  intervalMs: number;
  git: GitSource;
  client: KubeClient;
  log: Logger;
  signal: AbortSignal;
}

/** How long the first sync may keep held workloads from being scaled. */
const FIRST_SYNC_PATIENCE_MS = 5_000;

/** Runs until `signal` aborts. Throws only if it cannot start. */
export async function runAgent(options: AgentOptions): Promise<void> {
  const { name, namespace, source, git, client, log, signal } = options;
  await checkInstallation(client, namespace);

  const onProgress = (): void => {
    status.refresh();
  };
  const guards = new GuardMonitor(client, namespace, log, () => {
    workloads.reconsiderAll();
    onProgress();
  });
  const workloads = new WorkloadController({
    agent: name,
    client,
    log,
    guardsMissing: () => guards.missing,
    onProgress,
  });
  const syncer = new Syncer({
    git,
    client,
    log,
    signal,
    onDeclared: workloads.declare.bind(workloads),
    onProgress,
  });
  const status = new AgentStatusWriter({
    client,
    log,
    source,
    metadata: { name, namespace },
    facts: () => ({
      sync: syncer.state,
      outcomeOf: (key) => workloads.outcomeOf(key),
      releases: workloads.releases(),
      guardsMissing: guards.missing,
    }),
  });

  try {
    await Promise.all([guards.start(), workloads.watch()]);
    await status.start();
    log.info({ server: client.server, ...source }, 'started');

    // Started without git's word, every release in flight would show as blocked for a moment.
    const impatience = setTimeout(() => {
      workloads.start();
    }, FIRST_SYNC_PATIENCE_MS).unref();
    // A cycle that is under way at the end stops when the caller closes git and the client.
    await Promise.race([
      aborted(signal),
      poll(options, async () => {
        await syncer.cycle();
        clearTimeout(impatience);
        workloads.start();
      }),
    ]);
  } finally {
    await Promise.all([workloads.stop(), guards.stop(), status.stop()]);
  }
}

async function checkInstallation(client: KubeClient, namespace: string): Promise<void> {
  const unserved = await unservedCrd(new Discovery(client));
  if (unserved !== undefined) throw new Error(`${unserved}; run: gitweir install`);
  if (!(await client.get(objectPath(NAMESPACES, { name: namespace })))) {
    throw new Error(`namespace ${namespace} does not exist; run: gitweir install --namespace ${namespace}`);
  }
}

async function poll({ intervalMs, signal }: AgentOptions, cycle: () => Promise<void>): Promise<void> {
  while (!signal.aborted) {
    await cycle();
    await sleep(intervalMs, undefined, { signal }).catch(() => undefined);
  }
}

async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
