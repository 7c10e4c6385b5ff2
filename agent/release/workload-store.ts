import type { Logger } from 'pino';
import type { Release } from '../../schemas/types/release.js';
import type { KubeClient } from '../kube/client.js';
import {
  controllerOf,
  type Deployment,
  keyOf,
  type KubeObject,
  type ObjectMeta,
  type ReplicaSet,
} from '../kube/objects.js';
import { collectionPath, DEPLOYMENTS, objectPath, PODS, RELEASES, REPLICA_SETS } from '../kube/resources.js';
import { selectorText } from '../kube/selector.js';
import { WatchCache } from '../kube/watch-cache.js';
import type { Write } from './custody/write.js';
import { send } from './send-write.js';

export interface Observed {
  release: Release | undefined;
  deployment: Deployment | undefined;
  /** Those that the Deployment owns, by UID. */
  replicaSets: ReplicaSet[];
}

/** Releases, Deployments and ReplicaSets: read from watch caches, and written through them. */
export class WorkloadStore {
  readonly #client: KubeClient;
  readonly #releases: WatchCache<Release>;
  readonly #deployments: WatchCache<Deployment>;
  readonly #replicaSets: WatchCache<ReplicaSet>;

  constructor(client: KubeClient, log: Logger, onChange: (key: string) => void) {
    this.#client = client;
    const changed = (object: KubeObject): void => {
      onChange(keyOf(object));
    };
    this.#releases = new WatchCache<Release>(client, RELEASES, {
      log,
      trim: withoutManagedFields,
      onChange: changed,
    });
    this.#deployments = new WatchCache<Deployment>(client, DEPLOYMENTS, { log, onChange: changed });
    this.#replicaSets = new WatchCache<ReplicaSet>(client, REPLICA_SETS, {
      log,
      trim: withoutManagedFields,
      indexBy: (replicaSet) => controllerOf(replicaSet)?.uid,
      onChange: (replicaSet, previous) => {
        for (const version of previous ? [replicaSet, previous] : [replicaSet]) {
          const owner = controllerOf(version);
          if (owner?.kind === 'Deployment')
            onChange(keyOf({ metadata: { ...version.metadata, name: owner.name } }));
        }
      },
    });
  }

  async start(): Promise<void> {
    await Promise.all([this.#releases.start(), this.#deployments.start(), this.#replicaSets.start()]);
  }

  stop(): void {
    for (const cache of [this.#releases, this.#deployments, this.#replicaSets]) cache.stop();
  }

  releases(): Release[] {
    return this.#releases.all();
  }

  observe(key: string): Observed {
    const deployment = this.#deployments.get(key);
    const owned = this.#replicaSets.indexed(deployment?.metadata.uid ?? '');
    const replicaSets = owned.filter(({ metadata }) => metadata.deletionTimestamp === undefined);
    return { release: this.#releases.get(key), deployment, replicaSets };
  }

  /** Reads past the watches: after a write whose outcome is unknown, they may be behind what it did. */
  async refresh(key: string): Promise<void> {
    const [namespace = '', name = ''] = key.split('/');
    const known = this.observe(key);
    const [release, deployment] = await Promise.all([
      this.#client.get<Release>(objectPath(RELEASES, { namespace, name })),
      this.#client.get<Deployment>(objectPath(DEPLOYMENTS, { namespace, name })),
    ]);
    replaceIn(this.#releases, [known.release], [release]);
    replaceIn(this.#deployments, [known.deployment], [deployment]);
    if (!deployment) return;
    const labelSelector = selectorText(deployment.spec.selector);
    const { items } = await this.#client.list<ReplicaSet>(collectionPath(REPLICA_SETS, namespace), {
      labelSelector,
    });
    replaceIn(this.#replicaSets, known.replicaSets, items);
  }

  /** The selector only narrows the search. Whose a pod is, its owner's UID says. */
  async podsSelectedBy({ metadata, spec }: Deployment): Promise<{ metadata: ObjectMeta }[]> {
    const options = { labelSelector: selectorText(spec.selector), metadataOnly: true };
    return (await this.#client.list(collectionPath(PODS, metadata.namespace), options)).items;
  }

  async saveRelease(release: Release, part: 'spec' | 'status'): Promise<Release> {
    const path = objectPath(RELEASES, release.metadata) + (part === 'status' ? '/status' : '');
    const saved = await (release.metadata.uid === undefined
      ? this.#client.create<Release>(collectionPath(RELEASES, release.metadata.namespace), release)
      : this.#client.replace<Release>(path, release));
    this.#releases.record(saved);
    return withoutManagedFields(saved);
  }

  async deleteRelease(release: Release): Promise<void> {
    await this.#client.delete(objectPath(RELEASES, release.metadata), release.metadata);
    this.#releases.forget(release);
  }

  /** Gives the object as the write left it. */
  async perform(write: Write): Promise<KubeObject | undefined> {
    const result = await send(this.#client, write);
    // Only ReplicaSets are ever deleted.
    if (!result) this.#replicaSets.forget(write.object as ReplicaSet);
    else if (result.kind === 'Deployment') this.#deployments.record(result as Deployment);
    else this.#replicaSets.record(result as ReplicaSet);
    return result;
  }
}

function replaceIn<T extends KubeObject>(
  cache: WatchCache<T>,
  known: (T | undefined)[],
  fresh: (T | undefined)[],
): void {
  for (const object of known) {
    if (object && !fresh.some((other) => other?.metadata.uid === object.metadata.uid)) cache.forget(object);
  }
  for (const object of fresh) if (object) cache.record(object);
}

function withoutManagedFields<T extends KubeObject>(object: T): T {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}
