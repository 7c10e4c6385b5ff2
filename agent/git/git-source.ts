import { tmpdir } from 'node:os';
import { posix } from 'node:path';
import { Errors } from 'isomorphic-git';
import type { SourceFile } from '../manifests/declaration.js';
import { Clone, remoteTip } from './clone.js';
import { CommitTree } from './commit-tree.js';
import type { CredentialSource } from './credentials.js';
import { GitError, TooLargeError } from './errors.js';
import { HttpRemote, type Visit } from './http-remote.js';
import { readFiles } from './read-files.js';
import { parseRepositoryUrl } from './repository-url.js';

export interface GitLimits {
  /** For a whole poll, its fetch included. */
  timeoutMs: number;
  /** For one download. Packs are held in memory. */
  maxBytes: number;
  /** Each fetch adds a pack, and each pack slows every read. Beyond this many the clone is replaced. */
  maxPacks: number;
  maxEntries: number;
}

export interface GitSourceOptions extends Partial<GitLimits> {
  url: string;
  branch: string;
  path: string;
  /** Asked at each poll. */
  credentials?: CredentialSource;
  /** Takes a path relative to `path`. */
  wanted: (path: string) => boolean;
  /** PEM certificates to trust in place of the system's. */
  ca?: string;
  /** Where clones are made. Default: the system's temporary folder. */
  directory?: string;
}

const DEFAULT_LIMITS: GitLimits = {
  timeoutMs: 120_000,
  maxBytes: 128 * 2 ** 20,
  maxPacks: 100,
  maxEntries: 200_000,
};

const SMALL_FETCH_BYTES = 2 ** 20;

/** One folder of one branch of a remote repository. Calls take turns, so a later poll never answers first. */
export class GitSource {
  readonly #options: GitSourceOptions;
  readonly #remote: HttpRemote;
  #clone?: Clone;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #underWay?: AbortController;
  #closed = false;

  constructor(options: GitSourceOptions) {
    this.#remote = new HttpRemote(parseRepositoryUrl(options.url), options.ca);
    if (options.branch === '') throw new Error('the branch must not be empty');
    if (posix.normalize(options.path).split('/')[0] === '..') {
      throw new Error(`path "${options.path}" leaves the repository`);
    }
    this.#options = options;
  }

  /** The branch's tip, fetched if it moved: forwards, backwards or to another history. */
  poll(): Promise<string> {
    return this.#inTurn(() =>
      this.#visit(async (visit) => {
        const tip = await remoteTip(this.#remote.open(visit, this.#limit('maxBytes')), this.#options.branch);
        if (tip === this.#clone?.tip) return tip;
        return ((await this.#updatedClone(visit)) ?? (await this.#freshClone(visit))).tip;
      }),
    );
  }

  /** The files of the commit that `poll` last gave. Earlier ones last only until the clone is replaced. */
  files(commit: string): Promise<SourceFile[]> {
    return this.#inTurn(async () => {
      try {
        if (this.#clone) return await this.#read(this.#clone, commit);
      } catch (error) {
        if (error instanceof GitError || error instanceof Errors.UnsafeFilepathError) throw error;
        await this.#replaceClone(undefined);
      }
      const clone = await this.#visit((visit) => this.#freshClone(visit));
      if (clone.tip === commit) return this.#read(clone, commit);
      throw new GitError(
        `commit ${commit} is not at hand, and is no longer the tip of ${this.#options.branch}`,
      );
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#underWay?.abort(closed());
    await this.#lastTurn;
    this.#remote.disconnect();
    await this.#replaceClone(undefined);
  }

  #inTurn<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#lastTurn.then(() => (this.#closed ? Promise.reject(closed()) : operation()));
    this.#lastTurn = result.catch(() => undefined);
    return result;
  }

  async #visit<T>(operation: (visit: Visit) => Promise<T>): Promise<T> {
    if (this.#closed) throw closed();
    const control = (this.#underWay = new AbortController());
    const { signal } = control;
    const timeoutMs = this.#limit('timeoutMs');
    const deadline = setTimeout(() => {
      control.abort(new GitError(`fetching ${this.#options.url} took longer than ${timeoutMs / 1000}s`));
    }, timeoutMs);
    try {
      const credentials = await Promise.race([this.#options.credentials?.(), rejectionOf(signal)]);
      return await operation({ credentials, signal });
    } finally {
      clearTimeout(deadline);
    }
  }

  /** `undefined` when a fresh clone is the better way. */
  async #updatedClone(visit: Visit): Promise<Clone | undefined> {
    const clone = this.#clone;
    if (!clone || clone.packs >= this.#limit('maxPacks')) return undefined;
    // A tip that reaches behind the shallow start, by a force-push or a merge, brings the whole history.
    const worthwhileBytes = Math.max(SMALL_FETCH_BYTES, 2 * clone.snapshotBytes);
    try {
      await clone.update(this.#remote.open(visit, Math.min(worthwhileBytes, this.#limit('maxBytes'))));
      return clone;
    } catch (error) {
      if (error instanceof GitError && !(error instanceof TooLargeError)) throw error;
      return undefined;
    }
  }

  async #freshClone(visit: Visit): Promise<Clone> {
    const { directory = tmpdir(), branch } = this.#options;
    const clone = await Clone.create(directory, branch, this.#remote.open(visit, this.#limit('maxBytes')));
    await this.#replaceClone(clone);
    return clone;
  }

  async #replaceClone(clone: Clone | undefined): Promise<void> {
    const old = this.#clone;
    this.#clone = clone;
    await old?.remove();
  }

  #read(clone: Clone, commit: string): Promise<SourceFile[]> {
    const { path, wanted } = this.#options;
    const tree = new CommitTree(clone.reader(), commit);
    return readFiles(tree, { path, wanted, maxEntries: this.#limit('maxEntries') });
  }

  #limit(name: keyof GitLimits): number {
    return this.#options[name] ?? DEFAULT_LIMITS[name];
  }
}

function rejectionOf(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    signal.addEventListener('abort', () => {
      reject(signal.reason as Error);
    });
  });
}

function closed(): GitError {
  return new GitError('the git source is closed');
}
