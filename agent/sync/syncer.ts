import type { Logger } from 'pino';
import type { GitSource } from '../git/git-source.js';
import { WorkQueue } from '../kube/work-queue.js';
import type { Declaration, Problem } from '../manifests/declaration.js';
import { readDeclaration } from '../manifests/read-declaration.js';
import { configEditedInPlace } from './config-in-use.js';
import type { ObjectApplier } from './object-applier.js';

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
  applier: ObjectApplier;
  log: Logger;
  intervalMs: number;
  isSuspended: () => boolean;
  /** Called as soon as a commit is read. */
  onFetched: (declaration: Declaration) => void;
  /** Called after the objects that the commit's workloads may need have been tried. */
  onApplied: (declaration: Declaration, commit: string) => Promise<void>;
  onProgress: () => void;
}

const RETRY_REJECTED_MS = 10_000;

/** Fetches, applies and retries in three loops, so that a slow cluster never keeps an abort from being read. */
export class Syncer {
  readonly #options: SyncerOptions;
  readonly #queue: WorkQueue;
  #state: Omit<SyncState, 'rejected'> = {};
  #applied?: Declaration;
  #stopped = false;

  constructor(options: SyncerOptions) {
    this.#options = options;
    const loops: Record<string, () => Promise<number | undefined>> = {
      fetch: async () => {
        await this.#attempt('gitFailure', () => this.#fetch());
        return options.intervalMs;
      },
      apply: async () =>
        (await this.#attempt('clusterFailure', () => this.#apply())) ? undefined : options.intervalMs,
      retry: async () => {
        if (!options.isSuspended()) await this.#attempt('clusterFailure', () => options.applier.retry());
        return options.applier.rejected.length > 0 ? RETRY_REJECTED_MS : undefined;
      },
    };
    this.#queue = new WorkQueue(async (loop) => loops[loop]?.(), {
      workers: Object.keys(loops).length,
      onError: (loop, error) => {
        options.log.error({ loop, err: error }, 'sync failed');
      },
    });
  }

  get state(): SyncState {
    const isTried = this.#applied !== undefined && this.#applied === this.#state.fetched?.declaration;
    return { ...this.#state, rejected: isTried ? this.#options.applier.rejected : undefined };
  }

  start(): void {
    this.#queue.add('fetch');
    this.#queue.start();
  }

  fetchNow(): void {
    this.#queue.add('fetch');
  }

  /** Hands the newest commit to the workloads again, as after a suspension. */
  reapply(): void {
    this.#applied = undefined;
    this.#queue.add('apply');
  }

  /** What is under way ends when the caller closes git and the client. */
  stop(): void {
    this.#stopped = true;
    void this.#queue.stop();
  }

  async #fetch(): Promise<void> {
    const { git, log, onFetched } = this.#options;
    const commit = await git.poll();
    const previous = this.#state.fetched;
    if (commit === previous?.commit) return;
    const declaration = readDeclaration(await git.files(commit));
    if (previous) declaration.problems.push(...configEditedInPlace(previous.declaration, declaration));
    this.#state = { ...this.#state, fetched: { commit, declaration } };
    log.info({ commit }, 'fetched');
    for (const { severity, message, ...origin } of declaration.problems)
      log[severity === 'error' ? 'error' : 'warn'](origin, message);
    onFetched(declaration);
    this.#queue.add('apply');
  }

  async #apply(): Promise<void> {
    const { applier, isSuspended, onApplied } = this.#options;
    const { fetched } = this.#state;
    if (!fetched || fetched.declaration === this.#applied || isSuspended()) return;
    const { declaration, commit } = fetched;
    await applier.apply(declaration.objects);
    // A later commit may have taken back what this one approves.
    if (declaration !== this.#state.fetched?.declaration) return;
    await onApplied(declaration, commit);
    this.#applied = declaration;
    this.#queue.add('retry');
  }

  async #attempt(field: 'gitFailure' | 'clusterFailure', action: () => Promise<void>): Promise<boolean> {
    const failure = await action().then(
      () => undefined,
      (error: unknown) => (error as Error).message,
    );
    if (this.#stopped) return false;
    if (failure !== undefined && failure !== this.#state[field]) this.#options.log.error(failure);
    this.#state = { ...this.#state, [field]: failure };
    this.#options.onProgress();
    return failure === undefined;
  }
}
