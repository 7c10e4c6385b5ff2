import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { connect } from '../../../agent/kube/client.js';
import { testDirectory } from '../lab/test-directory.js';

interface Target {
  server: string;
  ca?: string;
  cluster?: object;
  user?: object;
  folder?: string;
  timeoutMs?: number;
}

/** A client for the current test, through a kubeconfig file of its own. */
export async function connectTo({ server, ca = '', cluster, user, folder, timeoutMs }: Target) {
  const kubeconfig = join(folder ?? (await testDirectory()), 'kubeconfig');
  const config = {
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority-data': btoa(ca), ...cluster } }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: user && 'u' } }],
    'current-context': 'x',
  };
  await writeFile(kubeconfig, JSON.stringify(config));
  const client = await connect({ kubeconfig, timeoutMs });
  onTestFinished(() => client.close());
  return client;
}
