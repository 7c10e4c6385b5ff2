import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { ApiError } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import { Discovery } from '../kube/discovery.js';
import { keyOf, type KubeObject } from '../kube/objects.js';
import { objectPath, type Resource } from '../kube/resources.js';
import type { DeclaredObject, Problem } from '../manifests/declaration.js';
import { digest } from '../manifests/digest.js';
import { definesKindOf, inStages } from './stages.js';

const PARALLEL_APPLIES = 8;
const NEW_CRD_ATTEMPTS = 20;
const NEW_CRD_POLL_MS = 250;

/** Applies the objects that are not workloads, each once for every change that git makes to it. */
export class ObjectApplier {
  readonly #client: KubeClient;
  readonly #discovery: Discovery;
  readonly #log: Logger;
  #applied = new Set<string>();

  constructor(client: KubeClient, log: Logger) {
    this.#client = client;
    this.#discovery = new Discovery(client);
    this.#log = log;
  }

  /** One rejected object holds up no other, and is tried again by the next call. Throws if the cluster is away. */
  async apply(objects: DeclaredObject[]): Promise<Problem[]> {
    const fingerprinted = objects.map((declared) => ({
      ...declared,
      fingerprint: digest(declared.object, 20),
    }));
    const unchanged = fingerprinted.filter(({ fingerprint }) => this.#applied.has(fingerprint));
    const changed = fingerprinted.filter(({ fingerprint }) => !this.#applied.has(fingerprint));
    this.#applied = new Set(unchanged.map(({ fingerprint }) => fingerprint));

    const problems: Problem[] = [];
    const justApplied: KubeObject[] = [];
    for (const stage of inStages(changed)) {
      await inParallel(stage, async ({ object, origin, fingerprint }) => {
        const refusal = await this.#applyOne(object, justApplied);
        if (refusal !== undefined) {
          problems.push({
            ...origin,
            severity: 'error',
            message: `${object.kind} ${keyOf(object)}: ${refusal}`,
          });
          return;
        }
        this.#applied.add(fingerprint);
        justApplied.push(object);
        this.#log.info({ kind: object.kind, object: keyOf(object) }, 'applied');
      });
    }
    return problems;
  }

  async #applyOne(object: KubeObject, justApplied: KubeObject[]): Promise<string | undefined> {
    try {
      const resource = await this.#resourceOf(object, justApplied);
      if (!resource) return `the cluster does not serve ${object.kind} in ${object.apiVersion}`;
      const namespace = resource.namespaced ? (object.metadata.namespace ?? 'default') : undefined;
      const metadata = { ...object.metadata, namespace };
      await this.#client.apply(objectPath(resource, metadata), { ...object, metadata });
      return undefined;
    } catch (error) {
      if (error instanceof ApiError && error.status !== 0) return error.message;
      throw error;
    }
  }

  /** A kind is served a moment after its CRD is applied. */
  async #resourceOf(object: KubeObject, justApplied: KubeObject[]): Promise<Resource | undefined> {
    for (let attempt = 1; ; attempt += 1) {
      const resource = await this.#discovery.resolve(object.apiVersion, object.kind);
      if (resource || attempt === NEW_CRD_ATTEMPTS || !justApplied.some((crd) => definesKindOf(crd, object)))
        return resource;
      await sleep(NEW_CRD_POLL_MS);
    }
  }
}

/** On a failure it still waits for the other calls, so that none of them can overtake a later commit's. */
async function inParallel<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
  const shared = items.values();
  const workers = Array.from({ length: PARALLEL_APPLIES }, async () => {
    for (const item of shared) await work(item);
  });
  await Promise.allSettled(workers);
  await Promise.all(workers);
}
