import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connectLab } from '../client.js';
import type { LabInfo } from '../lab-info.js';
import type { Log } from '../log.js';
import { LOOPBACK } from '../loopback.js';
import { startProcess, type RunningProcess } from '../process.js';
import { providePrograms } from '../programs/provide.js';
import { requireLabNetwork } from './network.js';

/** The port can be fixed, because the namespace holds one Prometheus. */
const ADDRESS = `${LOOPBACK}:9090`;
export const PROMETHEUS_URL = `http://${ADDRESS}`;

export async function providePrometheus(log: Log): Promise<string> {
  return (await providePrograms(['prometheus'], { log })).prometheus;
}

/** Scrapes the ready pods of some namespaces every second, and labels them `namespace`, `pod` and `pod_template_hash`. */
export async function startPrometheus(
  info: LabInfo,
  namespaces: string[],
  log: Log,
): Promise<RunningProcess> {
  requireLabNetwork('Prometheus');
  const { kubeconfig } = await connectLab(info).createUser('prometheus');
  const labels = {
    namespace: 'namespace',
    pod: 'pod_name',
    pod_template_hash: 'pod_label_pod_template_hash',
  };
  const job = {
    job_name: 'pods',
    kubernetes_sd_configs: [{ role: 'pod', kubeconfig_file: kubeconfig, namespaces: { names: namespaces } }],
    relabel_configs: [
      { action: 'keep', source_labels: ['__meta_kubernetes_pod_ready'], regex: 'true' },
      ...Object.entries(labels).map(([name, source]) => ({
        target_label: name,
        source_labels: [`__meta_kubernetes_${source}`],
      })),
    ],
  };
  const configFile = join(info.dir, 'prometheus.yaml');
  await writeFile(configFile, JSON.stringify({ global: { scrape_interval: '1s' }, scrape_configs: [job] }));

  const flags = [
    `--config.file=${configFile}`,
    `--storage.tsdb.path=${join(info.dir, 'prometheus')}`,
    `--web.listen-address=${ADDRESS}`,
  ];
  const prometheus = startProcess(await providePrometheus(log), flags, {
    logFile: join(info.dir, 'prometheus.log'),
    env: { PATH: process.env.PATH },
  });
  await prometheus.waitUntil(async () => (await fetch(`${PROMETHEUS_URL}/-/ready`)).ok);
  return prometheus;
}
