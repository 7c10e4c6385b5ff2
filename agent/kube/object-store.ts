import { keyOf, type KubeObject } from './objects.js';

/** For a deletion, `object` is the last state and there is no `previous`. */
export interface Change<T> {
  object: T;
  previous?: T;
}

interface OwnWrite<T> {
  object: T;
  deleted: boolean;
}

/**
 * What a watch has shown, overlaid with our own writes until the watch catches up with them.
 *
 * The watch has told everything up to `version`, deletions included. So a write at or below that version
 * is old news, and no record of deleted objects is needed to keep it from bringing one back.
 */
export class ObjectStore<T extends KubeObject> {
  readonly #indexBy?: (object: T) => string | undefined;
  readonly #ahead = new Map<string, OwnWrite<T>>();
  readonly #visible = new Map<string, T>();
  readonly #index = new Map<string, Map<string, T>>();
  #watched = new Map<string, T>();
  #version = 0n;

  constructor(indexBy?: (object: T) => string | undefined) {
    this.#indexBy = indexBy;
  }

  get version(): string {
    return String(this.#version);
  }

  get(key: string): T | undefined {
    return this.#visible.get(key);
  }

  all(): T[] {
    return [...this.#visible.values()];
  }

  indexed(value: string): T[] {
    return [...(this.#index.get(value)?.values() ?? [])];
  }

  record(object: T): void {
    const key = keyOf(object);
    const earlier = this.#ahead.get(key);
    if (earlier && versionOf(object) <= versionOf(earlier.object)) return;
    if (earlier?.deleted && isSameObject(earlier.object, object)) return;
    this.#ahead.set(key, { object, deleted: false });
    this.#refresh(key);
  }

  forget(object: T): void {
    const key = keyOf(object);
    const known = this.#ahead.get(key)?.object ?? this.#watched.get(key);
    const knownIsNewer = known !== undefined && versionOf(known) > versionOf(object);
    if (knownIsNewer && !isSameObject(known, object)) return;
    this.#ahead.set(key, { object: knownIsNewer ? known : object, deleted: true });
    this.#refresh(key);
  }

  observe(object: T, deleted: boolean): Change<T> {
    const key = keyOf(object);
    const previous = this.#watched.get(key);
    if (deleted) this.#watched.delete(key);
    else this.#watched.set(key, object);
    this.#advanceTo(object);
    this.#refresh(key);
    return deleted ? { object } : { object, previous };
  }

  bookmark(marker: KubeObject): void {
    this.#advanceTo(marker);
    for (const key of [...this.#ahead.keys()]) this.#refresh(key);
  }

  /**
   * Call before asking for a list, and give the answer to the function returned. The list overrules all that
   * was known before it began, even with lower versions: that is how a cluster restored from a backup looks.
   */
  beginList(): (items: T[], resourceVersion: string) => Change<T>[] {
    const overruled = new Set(this.#ahead.values());
    return (items, resourceVersion) => {
      const before = this.#watched;
      const known = new Map([...before, ...this.#visible]);
      this.#watched = new Map(items.map((item) => [keyOf(item), item]));
      this.#version = BigInt(resourceVersion);
      for (const [key, write] of this.#ahead) if (overruled.has(write)) this.#ahead.delete(key);
      for (const key of new Set([...known.keys(), ...this.#ahead.keys(), ...this.#watched.keys()])) {
        this.#refresh(key);
      }
      const vanished = [...known].filter(([key, object]) => !isSameObject(object, this.get(key)));
      return [...vanished.map(([, object]) => ({ object })), ...changedSince(before, items)];
    };
  }

  #advanceTo(object: KubeObject): void {
    if (versionOf(object) > this.#version) this.#version = versionOf(object);
  }

  #refresh(key: string): void {
    const write = this.#ahead.get(key);
    if (write && !this.#watchHasShown(key, write)) {
      this.#show(key, write.deleted ? undefined : write.object);
      return;
    }
    this.#ahead.delete(key);
    this.#show(key, this.#watched.get(key));
  }

  #watchHasShown(key: string, { object, deleted }: OwnWrite<T>): boolean {
    if (versionOf(object) > this.#version) return false;
    const watched = this.#watched.get(key);
    // A finalizer or a grace period keeps a deleted object around. It then shows again, as terminating.
    return !deleted || !isSameObject(object, watched) || watched?.metadata.deletionTimestamp !== undefined;
  }

  #show(key: string, object: T | undefined): void {
    const shown = this.#visible.get(key);
    const oldValue = shown && this.#indexBy?.(shown);
    if (oldValue !== undefined) {
      const group = this.#index.get(oldValue);
      group?.delete(key);
      if (group?.size === 0) this.#index.delete(oldValue);
    }
    if (!object) {
      this.#visible.delete(key);
      return;
    }
    this.#visible.set(key, object);
    const value = this.#indexBy?.(object);
    if (value === undefined) return;
    this.#index.set(value, (this.#index.get(value) ?? new Map<string, T>()).set(key, object));
  }
}

function changedSince<T extends KubeObject>(before: Map<string, T>, items: T[]): Change<T>[] {
  return items.flatMap((object) => {
    const previous = before.get(keyOf(object));
    if (!previous || !isSameObject(object, previous)) return [{ object }];
    return versionOf(previous) === versionOf(object) ? [] : [{ object, previous }];
  });
}

function isSameObject(one: KubeObject, other: KubeObject | undefined): boolean {
  return other !== undefined && one.metadata.uid === other.metadata.uid;
}

/** Within one resource, the API server's versions are integers that only grow. */
function versionOf({ metadata }: KubeObject): bigint {
  return BigInt(metadata.resourceVersion ?? 0);
}
