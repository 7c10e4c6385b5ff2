import { join } from 'node:path';
import type { Connection } from './api/connection.js';
import { writeKubeconfig } from './kubeconfig.js';
import type { LabInfo } from './lab-info.js';

export interface User {
  username: string;
  /** The path of a kubeconfig file. */
  kubeconfig: string;
}

// Users are service accounts, because those can be made through the API, from any process.
const NAMESPACE = 'lab-users';
const TOKEN_SECONDS = 365 * 24 * 3600;

/** One binding for all, made in advance, so that no new user has to wait for the authorizer to catch up. */
export async function authorizeUsers({ request }: Connection): Promise<void> {
  await request('POST', '/api/v1/namespaces', { metadata: { name: NAMESPACE } });
  await request('POST', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', {
    metadata: { name: NAMESPACE },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'Group', name: `system:serviceaccounts:${NAMESPACE}` }],
  });
}

export async function createUser({ request }: Connection, info: LabInfo, name: string): Promise<User> {
  const accounts = `/api/v1/namespaces/${NAMESPACE}/serviceaccounts`;
  // The generated suffix keeps an earlier run's writes apart when a lab is reused.
  const { metadata } = await request<{ metadata: { name: string } }>('POST', accounts, {
    metadata: { generateName: `${name}-` },
  });
  const { status } = await request<{ status: { token: string } }>(
    'POST',
    `${accounts}/${metadata.name}/token`,
    {
      spec: { expirationSeconds: TOKEN_SECONDS },
    },
  );
  const kubeconfig = join(info.dir, `${metadata.name}.kubeconfig`);
  await writeKubeconfig(kubeconfig, { ...info, token: status.token });
  return { username: `system:serviceaccount:${NAMESPACE}:${metadata.name}`, kubeconfig };
}
