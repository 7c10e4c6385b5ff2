import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { ApiError } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import type { ObjectMeta } from '../kube/objects.js';
import { collectionPath, LEASES, objectPath } from '../kube/resources.js';
import { isKnownDead, ownIdentity } from './identity.js';
import { claimed, type Lease, LEASE_SECONDS, sight, type Sighting } from './lease.js';

const RENEW_MS = 3_000;
const RETRY_MS = 1_000;
/** Short enough to try twice within a term. */
const REQUEST_MS = 4_000;
/** Ends five seconds before a rival may take over, so that the last write has landed by then. */
const TERM_MS = (LEASE_SECONDS - 5) * 1000;

/** Lets one process of an agent write at a time. */
export class Elector {
  readonly #client: KubeClient;
  readonly #log: Logger;
  readonly #metadata: ObjectMeta;
  readonly #identity = ownIdentity();
  #lease?: Lease;
  /** By both clocks: the one may be set back, and the other stands still while the machine is suspended. */
  #renewedAt = { wall: -Infinity, steady: -Infinity };

  constructor(client: KubeClient, agent: { name: string; namespace: string }, log: Logger) {
    this.#client = client.withTimeout(REQUEST_MS);
    this.#log = log;
    this.#metadata = { name: `gitweir-${agent.name}`, namespace: agent.namespace };
  }

  get mayWrite(): boolean {
    const { wall, steady } = this.#renewedAt;
    return Date.now() - wall < TERM_MS && performance.now() - steady < TERM_MS;
  }

  /** Resolves to false if `signal` aborts first. Throws if the cluster refuses for good. */
  async campaign(signal: AbortSignal): Promise<boolean> {
    let seen: Sighting | undefined;
    while (!signal.aborted) {
      try {
        const lease = await this.#read();
        const earlier = seen;
        seen = sight(earlier, lease, performance.now());
        if (this.#isFree(seen)) {
          await this.#claim(lease);
          return true;
        }
        if (seen.holder !== earlier?.holder) this.#log.info({ leader: seen.holder }, 'standing by');
      } catch (error) {
        if (!(error instanceof ApiError) || !error.retryable) throw error;
      }
      await pause(RETRY_MS, signal);
    }
    return false;
  }

  /** Resolves to the rival that has taken over, or to undefined once `signal` aborts. An outage alone ends nothing. */
  async lead(signal: AbortSignal): Promise<string | undefined> {
    let failure: string | undefined;
    while (await pause(failure === undefined ? RENEW_MS : RETRY_MS, signal)) {
      try {
        const lease = failure === undefined ? this.#lease : await this.#read();
        if (this.#wasTaken(lease)) {
          this.#stopWriting();
          return lease?.spec?.holderIdentity ?? 'another process';
        }
        await this.#claim(lease);
        failure = undefined;
      } catch (error) {
        if (error instanceof ApiError && error.status === 409) this.#stopWriting();
        const { message } = error as Error;
        if (failure === undefined) this.#log.warn({ error: message }, 'cannot renew the Lease');
        failure = message;
      }
    }
    return undefined;
  }

  /** `areWritesOver` lets a standby take over at once. Otherwise it has to wait for the Lease to run out. */
  async resign(areWritesOver: () => Promise<boolean>): Promise<void> {
    const [wasLeading, lease] = [this.mayWrite, this.#lease];
    this.#stopWriting();
    if (!wasLeading || !lease || !(await areWritesOver())) return;
    const released = { ...lease, spec: { ...lease.spec, holderIdentity: undefined } };
    await this.#client.replace(objectPath(LEASES, this.#metadata), released).catch((error: unknown) => {
      this.#log.warn({ error: (error as Error).message }, 'cannot give up the Lease');
    });
  }

  #isFree({ holder = '', expiresAt }: Sighting): boolean {
    return holder === this.#identity || performance.now() >= expiresAt || isKnownDead(holder, this.#identity);
  }

  /** Also by a rival that has since let go: what this process remembers of the cluster is then out of date. */
  #wasTaken(lease: Lease | undefined): boolean {
    return lease !== undefined && lease.spec?.holderIdentity !== this.#identity;
  }

  #stopWriting(): void {
    this.#renewedAt = { wall: -Infinity, steady: -Infinity };
  }

  #read(): Promise<Lease | undefined> {
    return this.#client.get<Lease>(objectPath(LEASES, this.#metadata));
  }

  async #claim(lease: Lease | undefined): Promise<void> {
    const askedAt = { wall: Date.now(), steady: performance.now() };
    const claim = claimed(lease, this.#metadata, this.#identity, new Date());
    this.#lease = await (lease
      ? this.#client.replace<Lease>(objectPath(LEASES, this.#metadata), claim)
      : this.#client.create<Lease>(collectionPath(LEASES, this.#metadata.namespace), claim));
    this.#renewedAt = askedAt;
  }
}

/** Resolves to false if `signal` aborts first. */
function pause(milliseconds: number, signal: AbortSignal): Promise<boolean> {
  return sleep(milliseconds, true, { signal }).catch(() => false);
}
