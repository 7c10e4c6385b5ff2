import { join } from 'node:path';
import { connectLab } from '../client.js';
import { RARE_GARBAGE_COLLECTION } from '../go-runtime.js';
import type { LabInfo } from '../lab-info.js';
import type { Log } from '../log.js';
import { LOOPBACK } from '../loopback.js';
import { startProcess, type RunningProcess } from '../process.js';
import { providePrograms } from '../programs/provide.js';
import { createGateway, isGatewayProgrammed } from './gateway.js';
import { requireLabNetwork } from './network.js';

export const INGRESS_CLASS = 'nginx';

/** On the loopback address. They can be fixed, because the namespace holds one Traefik and no other server. */
export const TRAEFIK_PORTS = { ingress: 8001, gateway: 8002, ping: 8003 };

export interface TraefikOptions {
  log: Log;
  /** The folder with the Gateway API CRDs. Without it only Ingresses are served. */
  gatewayCrds?: string;
}

const FLAGS = [
  '--global.checknewversion=false',
  '--global.sendanonymoususage=false',
  '--log.level=INFO',
  '--log.nocolor',
  ...Object.entries(TRAEFIK_PORTS).map(([name, port]) => `--entrypoints.${name}.address=${LOOPBACK}:${port}`),
  '--ping.entrypoint=ping',
  // The default of two seconds is longer than a deleted pod serves.
  '--providers.providersthrottleduration=10ms',
  '--providers.kubernetesingressnginx.httpentrypoint=ingress',
  // By default it tries another pod, as nginx does, which would hide a lost request.
  '--providers.kubernetesingressnginx.proxynextupstream=off',
];

/** Apart from the control plane's programs, so that each set has a cache entry of its own. */
export async function provideTraefik(log: Log): Promise<string> {
  return (await providePrograms(['traefik'], { log })).traefik;
}

export async function startTraefik(info: LabInfo, options: TraefikOptions): Promise<RunningProcess> {
  requireLabNetwork('Traefik');
  const { log, gatewayCrds } = options;
  const program = await provideTraefik(log);
  const lab = connectLab(info);
  await lab.request('POST', '/apis/networking.k8s.io/v1/ingressclasses', {
    metadata: { name: INGRESS_CLASS },
    spec: { controller: 'k8s.io/ingress-nginx' },
  });
  if (gatewayCrds) await createGateway(lab, gatewayCrds, TRAEFIK_PORTS.gateway);

  log('starting traefik');
  const { kubeconfig } = await lab.createUser('traefik');
  const traefik = startProcess(program, gatewayCrds ? [...FLAGS, '--providers.kubernetesgateway'] : FLAGS, {
    logFile: join(info.dir, 'traefik.log'),
    // Keeps out the user's traefik.yaml, TRAEFIK_ variables and proxy.
    cwd: info.dir,
    env: { PATH: process.env.PATH, HOME: info.dir, KUBECONFIG: kubeconfig, ...RARE_GARBAGE_COLLECTION },
  });
  try {
    await traefik.waitUntil(answersPing);
    if (gatewayCrds) await traefik.waitUntil(() => isGatewayProgrammed(lab));
  } catch (error) {
    await traefik.kill();
    throw error;
  }
  return traefik;
}

async function answersPing(): Promise<boolean> {
  const url = `http://${LOOPBACK}:${TRAEFIK_PORTS.ping}/ping`;
  return (await fetch(url, { signal: AbortSignal.timeout(5_000) })).ok;
}
