import type { Logger } from 'pino';
import type { GitSource } from '../git/git-source.js';
import type { KubeClient } from '../kube/client.js';
import type { Declaration, Problem } from '../manifests/declaration.js';
import { readDeclaration } from '../manifests/read-declaration.js';
import { ObjectApplier } from './object-applier.js';

export interface SyncState {
  /** The newest commit that was read. */
  fetched?: { commit: string; declaration: Declaration };
  /** The objects of that commit that the cluster rejected. Undefined until all have been tried. */
  rejected?: Problem[];
  gitFailure?: string;
  clusterFailure?: string;
}

export interface SyncerOptions {
  git: GitSource;
  client: KubeClient;
  log: Logger;
  /** Called once for each commit, after the objects that its workloads may need are applied. */
  onDeclared: (declaration: Declaration) => void;
  onProgress: () => void;
  /** Once it aborts, a failure is only the shutdown. */
  signal: AbortSignal;
}

/** One cycle fetches the branch, reads a new commit and applies it. Cycles must not overlap. */
export class Syncer {
  readonly #options: SyncerOptions;
  readonly #applier: ObjectApplier;
  #state: SyncState = {};

  constructor(options: SyncerOptions) {
    this.#options = options;
    this.#applier = new ObjectApplier(options.client, options.log);
  }

  get state(): SyncState {
    return this.#state;
  }

  /** Never throws: a failure is part of the state, and the next cycle tries again. */
  async cycle(): Promise<void> {
    await this.#attempt('gitFailure', () => this.#fetch());
    await this.#attempt('clusterFailure', () => this.#apply());
  }

  async #fetch(): Promise<void> {
    const { git, log } = this.#options;
    const commit = await git.poll();
    if (commit === this.#state.fetched?.commit) return;
    const declaration = readDeclaration(await git.files(commit));
    this.#state = { ...this.#state, fetched: { commit, declaration }, rejected: undefined };
    log.info({ commit }, 'fetched');
    this.#logProblems(declaration.problems);
  }

  async #apply(): Promise<void> {
    const { fetched, rejected: before } = this.#state;
    if (!fetched || before?.length === 0) return;
    const rejected = await this.#applier.apply(fetched.declaration.objects);
    if (!before) this.#options.onDeclared(fetched.declaration);
    this.#state = { ...this.#state, rejected };
    const known = new Set(before?.map(({ message }) => message));
    this.#logProblems(rejected.filter(({ message }) => !known.has(message)));
  }

  #logProblems(problems: Problem[]): void {
    for (const { severity, message, ...origin } of problems) {
      this.#options.log[severity === 'error' ? 'error' : 'warn'](origin, message);
    }
  }

  async #attempt(field: 'gitFailure' | 'clusterFailure', action: () => Promise<void>): Promise<void> {
    const failure = await action().then(
      () => undefined,
      (error: unknown) => (error as Error).message,
    );
    if (this.#options.signal.aborted) return;
    if (failure !== undefined && failure !== this.#state[field]) this.#options.log.error(failure);
    this.#state = { ...this.#state, [field]: failure };
    this.#options.onProgress();
  }
}
