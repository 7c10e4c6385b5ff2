import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, type Connection } from './connection.js';

export type EventType = 'ADDED' | 'MODIFIED' | 'DELETED';

export interface Watched {
  metadata: { name: string; namespace?: string; uid: string; resourceVersion: string };
}

interface Change<T> {
  type: EventType;
  object: T;
}

type WireEvent<T> =
  Change<T> | { type: 'BOOKMARK'; object: T } | { type: 'ERROR'; object: { code: number; message: string } };

interface List<T> {
  apiVersion: string;
  kind: string;
  metadata: { resourceVersion: string };
  items: T[];
}

const GONE = 410;
const RETRY_MS = 200;

/**
 * Delivers the collection at `path` as ADDED, then resolves to a function that stops the watch. An exception
 * from `onEvent` is not swallowed: it ends the watch as an unhandled rejection.
 */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller knows what the path holds
export async function watch<T extends Watched>(
  connection: Connection,
  path: string,
  onEvent: (type: EventType, object: T) => void,
): Promise<() => void> {
  const stopped = new AbortController();
  const feed = new ChangeFeed<T>(connection, path);
  for (const { type, object } of await feed.list()) onEvent(type, object);
  void (async () => {
    for await (const { type, object } of feed.follow(stopped.signal)) {
      if (!stopped.signal.aborted) onEvent(type, object);
    }
  })();
  return () => {
    stopped.abort();
  };
}

class ChangeFeed<T extends Watched> {
  #known = new Map<string, T>();
  #resourceVersion: string | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly path: string,
  ) {}

  /** How the collection differs from what was delivered so far. */
  async list(): Promise<Change<T>[]> {
    const { apiVersion, kind, metadata, items } = await this.connection.request<List<T>>('GET', this.path);
    const before = this.#known;
    // Unlike watch events, the items of a built-in list do not name their kind.
    const type = { apiVersion, kind: kind.replace(/List$/, '') };
    this.#known = new Map(items.map((item) => [item.metadata.uid, { ...type, ...item }]));
    this.#resourceVersion = metadata.resourceVersion;

    const changes: Change<T>[] = [];
    for (const [uid, object] of before) {
      if (!this.#known.has(uid)) changes.push({ type: 'DELETED', object });
    }
    for (const [uid, object] of this.#known) {
      const seen = before.get(uid)?.metadata.resourceVersion;
      if (seen !== object.metadata.resourceVersion)
        changes.push({ type: seen ? 'MODIFIED' : 'ADDED', object });
    }
    return changes;
  }

  /** Resumes where a stream broke, and lists again only if the server no longer has that history. */
  async *follow(signal: AbortSignal): AsyncGenerator<Change<T>> {
    while (!signal.aborted) {
      try {
        if (this.#resourceVersion === undefined) yield* await this.list();
        else yield* this.#stream(this.#resourceVersion, signal);
      } catch (error) {
        if (error instanceof ApiError && error.status === GONE) this.#resourceVersion = undefined;
        else await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }

  async *#stream(from: string, signal: AbortSignal): AsyncGenerator<Change<T>> {
    const query = `${this.path.includes('?') ? '&' : '?'}watch=1&allowWatchBookmarks=1&resourceVersion=${from}`;
    const response = await this.connection.stream(this.path + query, signal);
    for await (const line of lines(response.setEncoding('utf8'))) {
      const event = JSON.parse(line) as WireEvent<T>;
      if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object.message);
      const { uid, resourceVersion } = event.object.metadata;
      this.#resourceVersion = resourceVersion;
      if (event.type === 'BOOKMARK') continue;
      if (event.type === 'DELETED') this.#known.delete(uid);
      else this.#known.set(uid, event.object);
      yield event;
    }
  }
}

async function* lines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = '';
  for await (const chunk of chunks) {
    const parts = (unfinished + chunk).split('\n');
    unfinished = parts.pop() ?? '';
    yield* parts;
  }
}
