import { ApiError, type Connection } from '../api/connection.js';
import { watch, type EventType } from '../api/watch.js';
import { messageOf, type Log } from '../log.js';
import { nodeManifest, type LabNode } from './nodes.js';
import type { PodServers } from './pod-servers.js';
import { isDeleted, isReportedReady, runningStatus, shutdownMs, startupMs, type Pod } from './pod-status.js';

const BOUND_PODS = `/api/v1/pods?fieldSelector=${encodeURIComponent('spec.nodeName!=')}`;
const RETRY_MS = 200;
// Time for the EndpointSlice controller, and then the proxy, to learn that a pod is going.
const LISTENING_SHUTDOWN_MS = 4000;

interface Sandbox {
  pod: Pod;
  ip: string;
  boundAt: number;
  /** When a deleted pod began its last moments. */
  drainingSince?: number;
  timer?: NodeJS.Timeout;
}

/** Stands in for the kubelets of all nodes. It runs no container, and only reports what one would. */
export class PretendedKubelet {
  readonly #sandboxes = new Map<string, Sandbox>();
  #addressesGiven = 0;
  #stopWatch: (() => void) | undefined;

  constructor(
    private readonly api: Connection,
    private readonly log: Log,
    private readonly servers?: PodServers,
  ) {}

  async start(nodes: LabNode[]): Promise<void> {
    for (const node of nodes) await this.api.request('POST', '/api/v1/nodes', nodeManifest(node));
    this.#stopWatch = await watch<Pod>(this.api, BOUND_PODS, (type, pod) => {
      this.#observe(type, pod);
    });
  }

  stop(): void {
    this.#stopWatch?.();
    for (const [uid, { timer }] of this.#sandboxes) {
      clearTimeout(timer);
      this.servers?.close(uid);
    }
    this.#sandboxes.clear();
  }

  #observe(type: EventType, pod: Pod): void {
    const { uid, deletionGracePeriodSeconds } = pod.metadata;
    const known = this.#sandboxes.get(uid);
    clearTimeout(known?.timer);
    // With no grace period left, a pod waits only for its finalizers.
    if (type === 'DELETED' || deletionGracePeriodSeconds === 0) {
      this.#sandboxes.delete(uid);
      this.servers?.close(uid);
      return;
    }
    const sandbox: Sandbox = { ...(known ?? { ip: this.#nextAddress(), boundAt: Date.now() }), pod };
    if (isDeleted(pod) && !this.#mustTurnUnready(pod)) sandbox.drainingSince ??= Date.now();
    this.#sandboxes.set(uid, sandbox);
    this.#schedule(sandbox, Math.max(0, this.#dueAt(sandbox) - Date.now()));
  }

  /** Traefik's nginx provider sends requests to a terminating pod for as long as that is ready. */
  #mustTurnUnready(pod: Pod): boolean {
    return isReportedReady(pod) && this.#shutdownMs(pod) > 0;
  }

  #shutdownMs(pod: Pod): number {
    return shutdownMs(pod, this.servers ? LISTENING_SHUTDOWN_MS : 0);
  }

  #dueAt({ pod, boundAt, drainingSince }: Sandbox): number {
    if (drainingSince !== undefined) return drainingSince + this.#shutdownMs(pod);
    return pod.status.phase === 'Pending' ? boundAt + startupMs(pod) : 0;
  }

  #schedule(sandbox: Sandbox, delayMs: number): void {
    const { uid, name } = sandbox.pod.metadata;
    sandbox.timer = setTimeout(() => {
      this.#report(sandbox).catch((error: unknown) => {
        // After a newer event, or a stop, this sandbox is history. A 404 or 409 means such an event is on its way.
        if (this.#sandboxes.get(uid) !== sandbox) return;
        const status = error instanceof ApiError ? error.status : undefined;
        if (status === 404 || status === 409) return;
        if (status === 400 || status === 422) this.log(`giving up on pod ${name}: ${messageOf(error)}`);
        else this.#schedule(sandbox, RETRY_MS);
      });
    }, delayMs);
  }

  async #report({ pod, ip, drainingSince }: Sandbox): Promise<void> {
    const { namespace = '', name, uid, resourceVersion } = pod.metadata;
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    if (drainingSince !== undefined) {
      this.servers?.close(uid);
      await this.api.request('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } });
      return;
    }
    await this.servers?.update(pod, ip);
    const status = runningStatus(pod, ip, new Date());
    if (!status) return;
    const patch = { metadata: { resourceVersion }, status };
    await this.api.request('PATCH', `${path}/status`, patch, 'application/strategic-merge-patch+json');
  }

  /** Counts through 10.244.0.0/16, leaving out addresses that end in 0 or 255. */
  #nextAddress(): string {
    const index = this.#addressesGiven++;
    return `10.244.${Math.floor(index / 254) % 256}.${(index % 254) + 1}`;
  }
}
