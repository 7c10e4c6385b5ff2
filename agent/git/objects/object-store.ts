import { randomUUID } from 'node:crypto';
import { closeSync, ftruncateSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { lineageOf } from './commit.js';
import { type GitObject, idOf } from './git-object.js';
import { OBJECT_OVERHEAD, unpack, type UnpackLimits } from './unpack.js';

interface Slot {
  type: GitObject['type'];
  position: number;
  length: number;
}

const CACHE_BYTES = 32 * 2 ** 20;

/**
 * Unpacked objects, end to end in one file that has no name, so that a killed agent leaves nothing behind.
 * A pack is taken whole or not at all: a commit that is here has all its files here.
 */
export class ObjectStore {
  /** The parents of each commit that is here, in order of arrival. */
  readonly commits = new Map<string, string[]>();
  readonly #file: number;
  readonly #slots = new Map<string, Slot>();
  /** The least recently used first. */
  readonly #cache = new Map<string, GitObject>();
  #cachedBytes = 0;
  #end = 0;
  #users = 1;

  constructor(directory: string) {
    const path = join(directory, `gitweir-archive-${randomUUID()}`);
    this.#file = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
  }

  get bytes(): number {
    return this.#end + this.#slots.size * OBJECT_OVERHEAD;
  }

  get(id: string): GitObject | undefined {
    return this.#load(id, this.#slots.get(id));
  }

  /** One at a time. Reading may go on meanwhile. */
  async addPack(pack: Buffer, limits: UnpackLimits): Promise<void> {
    const start = this.#end;
    const slots = new Map<string, Slot>();
    const commits = new Map<string, string[]>();
    const slotOf = (id: string): Slot | undefined => this.#slots.get(id) ?? slots.get(id);
    const add = (object: GitObject): string => {
      const id = idOf(object);
      if (slotOf(id)) return id;
      if (object.type === 'commit') commits.set(id, lineageOf(id, object.content).parents);
      slots.set(id, this.#append(object));
      return id;
    };
    try {
      await unpack(pack, { add, get: (id) => this.#load(id, slotOf(id)) }, limits);
    } catch (error) {
      ftruncateSync(this.#file, (this.#end = start));
      throw error;
    }
    for (const [id, slot] of slots) this.#slots.set(id, slot);
    for (const [id, parents] of commits) this.commits.set(id, parents);
  }

  /** Keeps the file open until a matching `release`. Whoever made the store holds it too. */
  hold(): this {
    this.#users++;
    return this;
  }

  release(): void {
    if (--this.#users === 0) closeSync(this.#file);
  }

  // Objects are small and many, so a trip to the thread pool would cost more than the call itself.
  #append({ type, content }: GitObject): Slot {
    const position = this.#end;
    for (let done = 0; done < content.length;) {
      done += writeSync(this.#file, content, done, content.length - done, position + done);
    }
    this.#end += content.length;
    return { type, position, length: content.length };
  }

  #load(id: string, slot: Slot | undefined): GitObject | undefined {
    if (!slot) return undefined;
    const object = this.#cache.get(id) ?? this.#read(slot);
    if (!this.#cache.delete(id)) this.#cachedBytes += slot.length + OBJECT_OVERHEAD;
    this.#cache.set(id, object);
    if (this.#cachedBytes > CACHE_BYTES) this.#halveCache();
    return object;
  }

  #read({ type, position, length }: Slot): GitObject {
    const content = Buffer.alloc(length);
    if (readSync(this.#file, content, 0, length, position) < length) {
      throw new Error("the archive's file was cut short");
    }
    return { type, content };
  }

  #halveCache(): void {
    for (const [id, { content }] of this.#cache) {
      if (this.#cachedBytes <= CACHE_BYTES / 2) return;
      this.#cache.delete(id);
      this.#cachedBytes -= content.length + OBJECT_OVERHEAD;
    }
  }
}
