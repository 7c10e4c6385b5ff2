import { setTimeout as sleep } from 'node:timers/promises';
import { Command, Option } from 'commander';
import type { AgentStatus } from '../../schemas/types/agent-status.js';
import type { Release } from '../../schemas/types/release.js';
import type { KubeClient } from '../kube/client.js';
import { AGENT_STATUSES, collectionPath, RELEASES } from '../kube/resources.js';
import { drawRelease, printable } from '../report/draw-release.js';
import { type ClusterOptions, withCluster, withClusterOptions } from './cluster-options.js';
import { findRelease, requireInstallation } from './find-release.js';

interface StatusOptions extends ClusterOptions {
  output: 'text' | 'json';
  watch?: boolean;
}

const WATCH_INTERVAL_MS = 1000;

export function statusCommand(): Command {
  const command = new Command('status')
    .description('show the steps and subsets of each release, and what it waits for')
    .argument('[NS/NAME]', "one workload, by its own name or its Rollout's")
    .addOption(
      new Option('-o, --output <format>', 'the output format').choices(['text', 'json']).default('text'),
    )
    .option('--watch', 'print it again at each change');
  return withClusterOptions(command).action((target: string | undefined, options: StatusOptions) =>
    withCluster(options, async (client) => {
      await requireInstallation(client);
      let shown: string | undefined;
      for (;;) {
        const text = await (target === undefined
          ? overview(client, options)
          : oneRelease(client, target, options));
        if (text !== shown) console.log(shown === undefined ? text : `\n${text}`);
        if (!options.watch) return;
        shown = text;
        await sleep(WATCH_INTERVAL_MS);
      }
    }),
  );
}

async function overview(client: KubeClient, { output }: StatusOptions): Promise<string> {
  const [{ items: agents }, { items: releases }] = await Promise.all([
    client.list<AgentStatus>(collectionPath(AGENT_STATUSES)),
    client.list<Release>(collectionPath(RELEASES)),
  ]);
  if (output === 'json') return json({ apiVersion: 'v1', kind: 'List', items: [...agents, ...releases] });
  const blocks = [
    ...(agents.length > 0
      ? agents.map(drawAgent)
      : [['No agent has run here. Start one: gitweir run --repo URL']]),
    ...releases.map(drawRelease),
  ];
  return blocks.map((lines) => lines.join('\n')).join('\n\n');
}

async function oneRelease(client: KubeClient, target: string, { output }: StatusOptions): Promise<string> {
  const release = await findRelease(client, target);
  return output === 'json' ? json(release) : drawRelease(release).join('\n');
}

function drawAgent({ metadata, spec, status }: AgentStatus): string[] {
  const findings = (['errors', 'warnings'] as const).flatMap((list) =>
    (status?.[list] ?? []).map(
      ({ file, line, column, message }) => `  ${file}:${line}:${column}: ${list.slice(0, -1)}: ${message}`,
    ),
  );
  return [
    `agent ${metadata.name}  ${status?.message ?? 'starting'}`,
    `  ${spec.repo}, branch ${spec.branch}, path ${spec.path}`,
    ...findings,
  ].map(printable);
}

function json(value: object): string {
  return JSON.stringify(value, (key, member: unknown) => (key === 'managedFields' ? undefined : member), 2);
}
