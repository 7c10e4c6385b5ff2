import { once } from 'node:events';
import type { Logger } from 'pino';
import type { AgentSource } from '../schemas/types/agent-status.js';
import type { Prometheus } from './gates/prometheus.js';
import type { GitSource } from './git/git-source.js';
import { GuardMonitor } from './install/guard-monitor.js';
import { unservedCrd } from './install/install.js';
import type { KubeClient } from './kube/client.js';
import { Discovery } from './kube/discovery.js';
import { NAMESPACES, objectPath } from './kube/resources.js';
import { WorkloadController } from './release/controller.js';
import { AgentStatusWriter } from './report/agent-status-writer.js';
import { ObjectApplier } from './sync/object-applier.js';
import { Syncer } from './sync/syncer.js';

export interface AgentOptions {
  name: string;
  namespace: string;
  source: AgentSource;
  intervalMs: number;
  git: GitSource;
  prometheus: Prometheus | undefined;
  client: KubeClient;
  log: Logger;
  signal: AbortSignal;
}

/** How long the first sync may keep held workloads from being scaled. */
const FIRST_SYNC_PATIENCE_MS = 5_000;

/** Runs until `signal` aborts. Throws only if it cannot start. */
export async function runAgent(options: AgentOptions): Promise<void> {
  const { name, namespace, source, git, client, log, intervalMs, signal } = options;
  await checkInstallation(client, namespace);

  const onProgress = (): void => {
    status.refresh();
    // Started without git's word, every release in flight would show as blocked for a moment.
    const { rejected, gitFailure } = syncer.state;
    if (rejected || gitFailure !== undefined) workloads.start();
  };
  const guards = new GuardMonitor(client, namespace, log, () => {
    workloads.reconsiderAll();
    status.refresh();
  });
  const workloads = new WorkloadController({
    agent: name,
    prometheus: options.prometheus,
    client,
    log,
    guardsMissing: () => guards.missing,
    onProgress,
  });
  const syncer: Syncer = new Syncer({
    git,
    log,
    intervalMs,
    onProgress,
    applier: new ObjectApplier(client, workloads.network, log),
    isSuspended: () => status.suspended,
    onFetched: workloads.preview.bind(workloads),
    onApplied: async (declaration) => {
      await workloads.lookForKruise();
      if (!status.suspended) workloads.declare(declaration);
    },
  });
  const status: AgentStatusWriter = new AgentStatusWriter({
    client,
    log,
    source,
    metadata: { name, namespace },
    facts: () => ({
      sync: syncer.state,
      outcomeOf: (key) => workloads.outcomeOf(key),
      releases: workloads.releases(),
      guardsMissing: guards.missing,
      suspended: status.suspended,
    }),
    onSuspension: () => {
      if (status.suspended) workloads.suspend();
      syncer.reapply();
    },
  });

  try {
    await Promise.all([guards.start(), workloads.watch()]);
    await status.start();
    syncer.start();
    log.info({ server: client.server, ...source }, 'started');
    setTimeout(workloads.start.bind(workloads), FIRST_SYNC_PATIENCE_MS).unref();
    if (!signal.aborted) await once(signal, 'abort');
  } finally {
    syncer.stop();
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
