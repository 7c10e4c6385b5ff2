import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Credentials } from '../api/connection.js';
import { auditPolicy } from '../audit.js';
import { createLoopbackCertificate } from '../certificate.js';
import { writeKubeconfig } from '../kubeconfig.js';
import { freePorts, LOOPBACK } from '../loopback.js';

export const ADMIN_USER = 'lab-admin';
const SYSTEM_USER = 'lab-system';

const FILE_NAMES = {
  certificate: 'server.crt',
  key: 'server.key',
  serviceAccountKey: 'service-account.key',
  tokens: 'tokens.csv',
  auditPolicy: 'audit-policy.json',
  auditLog: 'audit.log',
  adminKubeconfig: 'kubeconfig',
  systemKubeconfig: 'system.kubeconfig',
  etcdData: 'etcd',
  volumePlugins: 'volume-plugins',
};

export interface Configuration {
  dir: string;
  files: typeof FILE_NAMES;
  ports: Record<'api' | 'etcd' | 'etcdPeer', number>;
  admin: Credentials;
  /** For the controllers, the scheduler and the kubelet. Left out of the audit log. */
  system: Credentials;
}

/** Picks the ports, and writes the keys, tokens and policy of a new control plane into `dir`. */
export async function configure(dir: string): Promise<Configuration> {
  const paths = Object.entries(FILE_NAMES).map(([role, name]) => [role, join(dir, name)]);
  const files = Object.fromEntries(paths) as typeof FILE_NAMES;
  const { cert, key } = await createLoopbackCertificate();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const ports = await freePorts('api', 'etcd', 'etcdPeer');
  const admin = { server: `https://${LOOPBACK}:${ports.api}`, ca: cert, token: randomUUID() };
  const system = { ...admin, token: randomUUID() };

  await Promise.all([
    writeFile(files.certificate, cert),
    writeFile(files.key, key),
    writeFile(files.serviceAccountKey, privateKey.export({ type: 'sec1', format: 'pem' })),
    writeFile(files.tokens, tokenLine(ADMIN_USER, admin) + tokenLine(SYSTEM_USER, system)),
    writeFile(files.auditPolicy, JSON.stringify(auditPolicy([SYSTEM_USER, 'system:apiserver']))),
    writeKubeconfig(files.adminKubeconfig, admin),
    writeKubeconfig(files.systemKubeconfig, system),
  ]);
  return { dir, files, ports, admin, system };
}

function tokenLine(user: string, { token }: Credentials): string {
  return `${token},${user},${user},system:masters\n`;
}
