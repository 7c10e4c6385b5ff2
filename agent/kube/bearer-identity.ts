import { readFile } from 'node:fs/promises';
import type { Identity } from './credentials.js';
import type { ClusterAccess } from './kubeconfig.js';

const CLUSTER_FIELDS = ['server', 'certificate-authority', 'certificate-authority-data'];
const USER_FIELDS = ['token', 'tokenFile'];

/** Whether there is only a certificate authority and a token, as in a pod. Any other field needs the library. */
export function isBearerOnly({ cluster, user }: ClusterAccess): boolean {
  return hasOnly(cluster, CLUSTER_FIELDS) && hasOnly(user, USER_FIELDS);
}

/** What the library would give for such access. Like it, this leaves `tokenFile` to the caller. */
export async function bearerIdentity({ cluster, user }: ClusterAccess): Promise<Identity> {
  const { 'certificate-authority': file, 'certificate-authority-data': data } = cluster;
  const identity: Identity = { headers: user.token ? { Authorization: `Bearer ${user.token}` } : {} };
  if (file) identity.ca = await readFile(file);
  else if (data) identity.ca = Buffer.from(data, 'base64');
  return identity;
}

function hasOnly(entry: object, fields: string[]): boolean {
  return Object.entries(entry).every(([field, value]) => value === undefined || fields.includes(field));
}
