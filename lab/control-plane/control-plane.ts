import { join } from 'node:path';
import { connect, type Connection } from '../api/connection.js';
import { RARE_GARBAGE_COLLECTION } from '../go-runtime.js';
import type { LabPrograms } from '../lab-info.js';
import type { Log } from '../log.js';
import { LOOPBACK } from '../loopback.js';
import { startProcess, type RunningProcess } from '../process.js';
import type { Configuration } from './configuration.js';
import { flagsOf, type Component } from './flags.js';

const PROBE_PODS = '/api/v1/namespaces/kube-system/pods';
const PROBE_POD = {
  metadata: { name: 'scheduler-probe' },
  spec: {
    nodeSelector: { 'lab.gitweir.io/nowhere': 'true' },
    containers: [{ name: 'probe', image: 'probe' }],
  },
};

export class ControlPlane {
  readonly #running = new Map<Component, RunningProcess>();
  readonly #api: Connection;

  constructor(
    private readonly programs: LabPrograms,
    private readonly configuration: Configuration,
    private readonly log: Log,
  ) {
    this.#api = connect(configuration.system);
  }

  /** Resolves once each component has been seen at work. Call `stop` after a failure too. */
  async start(): Promise<void> {
    const health = `http://${LOOPBACK}:${this.configuration.ports.etcd}/health`;
    await this.#launch('etcd', async () => (await fetch(health, { signal: AbortSignal.timeout(5_000) })).ok);
    await this.#launchApiServer();
    await this.#api.request('POST', PROBE_PODS, PROBE_POD);
    await Promise.all([
      this.#launch('kube-controller-manager', () =>
        this.#answers('/api/v1/namespaces/default/serviceaccounts/default'),
      ),
      this.#launch('kube-scheduler', () => this.#schedulerSawProbe()),
    ]);
    await this.#api.request('DELETE', `${PROBE_PODS}/${PROBE_POD.metadata.name}`);
  }

  async restartApiServer(): Promise<void> {
    await this.#kill('kube-apiserver');
    await this.#launchApiServer();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#running.keys()].map((component) => this.#kill(component)));
  }

  #launchApiServer(): Promise<void> {
    return this.#launch('kube-apiserver', () => this.#answers('/readyz'));
  }

  async #launch(component: Component, isReady: () => Promise<boolean>): Promise<void> {
    this.log(`starting ${component}`);
    const { dir } = this.configuration;
    const child = startProcess(this.programs[component], flagsOf(component, this.configuration), {
      logFile: join(dir, `${component}.log`),
      // Keeps out the user's ETCD_ variables, proxy and kubeconfig.
      env: { PATH: process.env.PATH, HOME: dir, ...RARE_GARBAGE_COLLECTION },
    });
    this.#running.set(component, child);
    await child.waitUntil(isReady);
    void child.exited.then(() => {
      if (this.#running.get(component) === child) this.log(`${component} died; see ${child.logFile}`);
    });
  }

  /** There is no state worth a clean shutdown, and an API server would wait a minute for its watches. */
  async #kill(component: Component): Promise<void> {
    const child = this.#running.get(component);
    this.#running.delete(component);
    await child?.kill();
  }

  async #answers(path: string): Promise<boolean> {
    await this.#api.request('GET', path);
    return true;
  }

  /** The scheduler serves no port here, but it marks a pod that fits nowhere. */
  async #schedulerSawProbe(): Promise<boolean> {
    const path = `${PROBE_PODS}/${PROBE_POD.metadata.name}`;
    const { status } = await this.#api.request<{ status: { conditions?: unknown[] } }>('GET', path);
    return status.conditions !== undefined;
  }
}
