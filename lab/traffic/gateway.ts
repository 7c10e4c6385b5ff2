import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LabClient } from '../client.js';

/** The `parentRef` of the lab's one Gateway, which accepts routes from all namespaces. */
export const GATEWAY = { name: 'lab', namespace: 'lab-gateway' };

const API = '/apis/gateway.networking.k8s.io/v1';
const GATEWAYS = `${API}/namespaces/${GATEWAY.namespace}/gateways`;
const GATEWAY_CLASS = 'traefik';
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const POLL_MS = 100;
const ESTABLISH_TIMEOUT_MS = 120_000;

interface Conditioned {
  status?: { conditions?: { type: string; status: string }[] | null };
}

export function findGatewayCrds(env = process.env): { folder?: string; whyNot?: string } {
  const folder = env.GITWEIR_LAB_GATEWAY_CRDS;
  if (!folder) return { whyNot: 'GITWEIR_LAB_GATEWAY_CRDS names no folder with the Gateway API CRDs' };
  if (!existsSync(folder))
    return { whyNot: `GITWEIR_LAB_GATEWAY_CRDS names ${folder}, which does not exist` };
  return { folder };
}

export async function createGateway(lab: LabClient, crds: string, port: number): Promise<void> {
  await installCrds(lab, crds);
  await lab.request('POST', '/api/v1/namespaces', { metadata: { name: GATEWAY.namespace } });
  const apiVersion = 'gateway.networking.k8s.io/v1';
  await lab.request('POST', `${API}/gatewayclasses`, {
    apiVersion,
    kind: 'GatewayClass',
    metadata: { name: GATEWAY_CLASS },
    spec: { controllerName: 'traefik.io/gateway-controller' },
  });
  await lab.request('POST', GATEWAYS, {
    apiVersion,
    kind: 'Gateway',
    metadata: GATEWAY,
    spec: {
      gatewayClassName: GATEWAY_CLASS,
      listeners: [{ name: 'http', protocol: 'HTTP', port, allowedRoutes: { namespaces: { from: 'All' } } }],
    },
  });
}

export async function isGatewayProgrammed(lab: LabClient): Promise<boolean> {
  return holds(await lab.request<Conditioned>('GET', `${GATEWAYS}/${GATEWAY.name}`), 'Programmed');
}

async function installCrds(lab: LabClient, folder: string): Promise<void> {
  const { code, stderr } = await lab.kubectl(['apply', '--server-side', '--filename', folder]);
  if (code !== 0) throw new Error(`cannot install the Gateway API CRDs: ${stderr}`);
  const deadline = Date.now() + ESTABLISH_TIMEOUT_MS;
  while (Date.now() < deadline) {
    const { items } = await lab.request<{ items: Conditioned[] }>('GET', CRDS);
    if (items.every((crd) => holds(crd, 'Established'))) return;
    await sleep(POLL_MS);
  }
  throw new Error(`the CRDs in ${folder} were not established`);
}

function holds(object: Conditioned, condition: string): boolean {
  return (object.status?.conditions ?? []).some(
    ({ type, status }) => type === condition && status === 'True',
  );
}
