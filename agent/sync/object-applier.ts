import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { ApiError } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import { Discovery } from '../kube/discovery.js';
import { keyOf, type KubeObject } from '../kube/objects.js';
import { objectPath, type Resource } from '../kube/resources.js';
import { Turns } from '../kube/turns.js';
import type { DeclaredObject, Problem } from '../manifests/declaration.js';
import { digest } from '../manifests/digest.js';
import { isRoutable, type Network } from '../traffic/network.js';
import { identityOf } from '../traffic/overlay.js';
import { FieldAdvisor } from './field-advisor.js';
import { inParallel } from './in-parallel.js';
import { inDefaultNamespace, placed } from './placed.js';
import { definesKindOf, inStages } from './stages.js';

interface Entry extends DeclaredObject {
  fingerprint: string;
  tried?: boolean;
  refusal?: string;
}

const NEW_CRD_ATTEMPTS = 20;
const NEW_CRD_POLL_MS = 250;

/** Applies the objects that are not workloads, each once for every change that git makes to it. */
export class ObjectApplier {
  readonly #client: KubeClient;
  readonly #network: Network;
  readonly #discovery: Discovery;
  readonly #log: Logger;
  readonly #turns = new Turns();
  #entries = new Map<string, Entry>();

  constructor(client: KubeClient, network: Network, log: Logger) {
    this.#client = client;
    this.#network = network;
    this.#discovery = new Discovery(client);
    this.#log = log;
  }

  get rejected(): Problem[] {
    return [...this.#entries.values()].flatMap(({ object, origin, refusal }): Problem[] =>
      refusal === undefined
        ? []
        : [{ ...origin, severity: 'error', message: `${object.kind} ${keyOf(object)}: ${refusal}` }],
    );
  }

  /** Tries what is new or changed. A rejected object stops no other. Throws if the cluster is away. */
  async apply(objects: DeclaredObject[]): Promise<void> {
    const before = this.#entries;
    this.#entries = new Map();
    for (const declared of objects) {
      const identity = identityOf(inDefaultNamespace(declared.object));
      const known = before.get(identity);
      const fingerprint = digest(declared.object, 20);
      this.#entries.set(
        identity,
        known?.fingerprint === fingerprint ? Object.assign(known, declared) : { ...declared, fingerprint },
      );
    }
    for (const [identity, { object }] of before) {
      if (!this.#entries.has(identity)) this.#network.undeclare(inDefaultNamespace(object));
    }
    await this.#tryAll(({ tried }) => !tried);
  }

  /** May run beside `apply`, so that an object which is slow to be rejected delays no commit. */
  retry(): Promise<void> {
    return this.#tryAll(({ refusal }) => refusal !== undefined);
  }

  async #tryAll(isDue: (entry: Entry) => boolean): Promise<void> {
    const due = [...this.#entries.values()].filter(isDue);
    for (const stage of inStages(due)) await inParallel(stage, (entry) => this.#try(entry, due));
  }

  #try(entry: Entry, batch: Entry[]): Promise<void> {
    const { object, origin } = entry;
    const identity = identityOf(inDefaultNamespace(object));
    return this.#turns.take(identity, async () => {
      if (this.#entries.get(identity) !== entry) return;
      const refusal = await this.#send(object, batch);
      if (refusal === undefined) this.#log.info({ kind: object.kind, object: keyOf(object) }, 'applied');
      else if (refusal !== entry.refusal) this.#log.error(origin, refusal);
      Object.assign(entry, { tried: true, refusal });
    });
  }

  async #send(declared: KubeObject, batch: Entry[]): Promise<string | undefined> {
    try {
      const resource = await this.#resourceOf(declared, batch);
      if (!resource) return `the cluster does not serve ${declared.kind} in ${declared.apiVersion}`;
      const object = placed(declared, resource);
      await (isRoutable(object)
        ? this.#network.declare(object)
        : this.#client.apply(objectPath(resource, object.metadata), object));
      return undefined;
    } catch (error) {
      if (error instanceof ApiError && error.status !== 0)
        return FieldAdvisor.of(this.#client).explain(declared, error.message);
      throw error;
    }
  }

  /** A kind is served a moment after its CRD is applied. */
  async #resourceOf(object: KubeObject, batch: Entry[]): Promise<Resource | undefined> {
    const hasNewCrd = (): boolean =>
      batch.some((entry) => entry.refusal === undefined && definesKindOf(entry.object, object));
    for (let attempt = 1; ; attempt += 1) {
      const resource = await this.#discovery.resolve(object.apiVersion, object.kind);
      if (resource || attempt === NEW_CRD_ATTEMPTS || !hasNewCrd()) return resource;
      await sleep(NEW_CRD_POLL_MS);
    }
  }
}
