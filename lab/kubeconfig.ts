import { writeFile } from 'node:fs/promises';
import type { Credentials } from './api/connection.js';

export async function writeKubeconfig(file: string, { server, ca, token }: Credentials): Promise<void> {
  const name = 'gitweir-lab';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      { name, cluster: { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') } },
    ],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
  await writeFile(file, JSON.stringify(config, null, 2), { mode: 0o600 });
}
