import type { Logger } from 'pino';
import type { KubeClient } from '../kube/client.js';
import { keyOf, type KubeObject, type StringMap } from '../kube/objects.js';
import { ENDPOINT_SLICES, INGRESSES, type Resource, SERVICES } from '../kube/resources.js';
import { WatchCache } from '../kube/watch-cache.js';
import { WORKLOAD_ANNOTATION } from '../release/custody/marks.js';
import { isService, ROUTED_LABEL } from './overlay.js';

interface EndpointSlice extends KubeObject {
  endpoints?: { conditions?: { ready?: boolean; serving?: boolean } }[] | null;
}

/** Watches the objects that releases have changed or generated, and those Services' EndpointSlices. */
export class RoutedObjects {
  readonly #create: <T extends KubeObject>(
    resource: Resource,
    indexBy: (object: T) => string | undefined,
  ) => WatchCache<T>;
  readonly #caches = new Map<string, WatchCache<KubeObject>>();
  readonly #slices: WatchCache<EndpointSlice>;

  constructor(client: KubeClient, log: Logger, onChange: (namespace: string) => void) {
    this.#create = (resource, indexBy) =>
      new WatchCache(client, resource, {
        log,
        indexBy,
        labelSelector: ROUTED_LABEL,
        onChange: ({ metadata }) => {
          onChange(metadata.namespace ?? '');
        },
      });
    this.#slices = this.#create(ENDPOINT_SLICES, (slice) =>
      keyFrom(slice, slice.metadata.labels, 'kubernetes.io/service-name'),
    );
  }

  async start(): Promise<void> {
    await Promise.all([this.#slices.start(), this.watch(SERVICES), this.watch(INGRESSES)]);
  }

  stop(): void {
    for (const cache of [this.#slices, ...this.#caches.values()]) cache.stop();
  }

  /** Other kinds are watched from their first use, since a cluster need not serve them. */
  async watch(resource: Resource): Promise<WatchCache<KubeObject>> {
    const cache =
      this.#caches.get(resource.kind) ??
      this.#create(resource, (object) => keyFrom(object, object.metadata.annotations, WORKLOAD_ANNOTATION));
    this.#caches.set(resource.kind, cache);
    await cache.start();
    return cache;
  }

  live(object: KubeObject): KubeObject | undefined {
    return this.#caches.get(object.kind)?.get(keyOf(object));
  }

  /** Routes first, so that none is left pointing at a deleted Service. */
  generatedFor(workload: string): KubeObject[] {
    const objects = [...this.#caches.values()].flatMap((cache) => cache.indexed(workload));
    return objects.sort((left, right) => Number(isService(left)) - Number(isService(right)));
  }

  /** Whether the EndpointSlices were made from the Service with this mark, or with none. */
  slicesFollow(service: string, mark: string | undefined): boolean {
    const slices = this.#slices.indexed(service);
    return (
      (mark === undefined || slices.length > 0) &&
      slices.every(({ metadata }) => metadata.labels?.[ROUTED_LABEL] === mark)
    );
  }

  hasPods(service: string, condition: 'ready' | 'serving'): boolean {
    return this.#slices
      .indexed(service)
      .some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions?.[condition] !== false));
  }
}

function keyFrom({ metadata }: KubeObject, map: StringMap | undefined, key: string): string | undefined {
  const name = map?.[key];
  return name === undefined ? undefined : keyOf({ metadata: { ...metadata, name } });
}
