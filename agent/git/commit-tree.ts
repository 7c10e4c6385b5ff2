export interface TreeEntry {
  mode: string;
  path: string;
  oid: string;
  type: 'blob' | 'tree' | 'commit';
}

export interface ObjectReader {
  /** Takes a commit's id as well as a tree's. */
  tree: (oid: string) => Promise<TreeEntry[]>;
  blob: (oid: string) => Promise<Uint8Array>;
}

/** Where a path really leads. `real` is its segments from the repository's root, free of links. */
export type Target =
  | { type: 'file'; oid: string }
  | { type: 'folder'; oid: string; real: string[] }
  | { type: 'submodule' }
  | { type: 'missing' | 'outside' | 'loop' };

export type Folder = Extract<Target, { type: 'folder' }>;

const LINK_MODE = '120000';
/** As on Linux. */
const MOST_LINKS = 40;

/** Resolves paths inside one commit as a file system would inside its checkout. */
export class CommitTree {
  readonly root: Folder;
  readonly #objects: ObjectReader;
  readonly #trees = new Map<string, Map<string, TreeEntry>>();
  readonly #blobs = new Map<string, Uint8Array>();

  constructor(objects: ObjectReader, commit: string) {
    this.#objects = objects;
    this.root = { type: 'folder', oid: commit, real: [] };
  }

  async names(folder: Folder): Promise<string[]> {
    return [...(await this.#entries(folder)).keys()];
  }

  async content(oid: string): Promise<Uint8Array> {
    const content = this.#blobs.get(oid) ?? (await this.#objects.blob(oid));
    this.#blobs.set(oid, content);
    return content;
  }

  resolve(from: Folder, path: string): Promise<Target> {
    return this.#walk(from, path.split('/'), { links: 0 });
  }

  async #walk(from: Folder, segments: string[], followed: { links: number }): Promise<Target> {
    let target: Target = from;
    for (const segment of segments) {
      if (target.type === 'file') return { type: 'missing' };
      if (target.type !== 'folder') break;
      target = await this.#step(target, segment, followed);
    }
    return target;
  }

  async #step(folder: Folder, name: string, followed: { links: number }): Promise<Target> {
    if (name === '' || name === '.') return folder;
    if (name === '..') {
      if (folder.real.length === 0) return { type: 'outside' };
      return this.#walk(this.root, folder.real.slice(0, -1), followed);
    }
    const entry = (await this.#entries(folder)).get(name);
    if (!entry) return { type: 'missing' };
    if (entry.type === 'commit') return { type: 'submodule' };
    if (entry.type === 'tree') return { type: 'folder', oid: entry.oid, real: [...folder.real, name] };
    if (entry.mode !== LINK_MODE) return { type: 'file', oid: entry.oid };
    if (++followed.links > MOST_LINKS) return { type: 'loop' };
    const link = new TextDecoder().decode(await this.content(entry.oid));
    return link.startsWith('/') ? { type: 'outside' } : this.#walk(folder, link.split('/'), followed);
  }

  async #entries({ oid }: Folder): Promise<Map<string, TreeEntry>> {
    const entries =
      this.#trees.get(oid) ?? new Map((await this.#objects.tree(oid)).map((entry) => [entry.path, entry]));
    this.#trees.set(oid, entries);
    return entries;
  }
}
