import type { Logger } from 'pino';
import type { Release, ReleaseSpec } from '../../schemas/types/release.js';
import { ApiError } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import { keyOf } from '../kube/objects.js';
import { WorkQueue } from '../kube/work-queue.js';
import type { Declaration } from '../manifests/declaration.js';
import { AGENT_LABEL } from './custody/marks.js';
import { type Declared, Reconciler, type Round, type Surroundings } from './reconciler.js';
import { WorkloadStore } from './workload-store.js';

export interface ControllerOptions {
  agent: string;
  client: KubeClient;
  log: Logger;
  guardsMissing: () => string | undefined;
  /** A workload's outcome or its Release may have changed. */
  onProgress: () => void;
}

/** Whether what git declares for a workload is in force. A release that waits for approval is. */
export interface Outcome {
  error?: string;
}

const WORKERS = 8;
/** After this many rounds in a row, other workloads get their turn. */
const ROUNDS_PER_PASS = 25;

/** The one writer of every declared Deployment, its Release and its cells. */
export class WorkloadController {
  readonly #world: Surroundings;
  readonly #queue: WorkQueue;
  readonly #onProgress: () => void;
  readonly #reconcilers = new Map<string, Reconciler>();
  readonly #outcomes = new Map<string, Outcome>();
  /** Workloads whose cached state a failed write may have left behind. */
  readonly #unsure = new Set<string>();
  #specs = new Map<string, ReleaseSpec>();
  #declaration?: Pick<Declaration, 'approvals' | 'withheld'>;

  constructor({ onProgress, ...options }: ControllerOptions) {
    const store = new WorkloadStore(options.client, options.log, (key) => {
      if (this.#specs.has(key) || this.#reconcilers.has(key) || store.observe(key).release)
        this.#queue.add(key);
    });
    this.#world = { ...options, store };
    this.#onProgress = onProgress;
    this.#queue = new WorkQueue((key) => this.#pass(key), {
      workers: WORKERS,
      onError: (key, error) => {
        options.log.warn({ workload: key, error: (error as Error).message }, 'will try again');
      },
    });
  }

  /** Fills the caches. Nothing is written until `start`. */
  watch(): Promise<void> {
    return this.#world.store.start();
  }

  start(): void {
    this.#queue.start();
  }

  async stop(): Promise<void> {
    this.#world.store.stop();
    await this.#queue.stop();
  }

  declare({ workloads, approvals, withheld }: Declaration): void {
    const before = this.#specs;
    this.#specs = new Map();
    this.#declaration = { approvals, withheld };
    for (const { key, spec } of workloads) {
      const known = before.get(key);
      const unchanged = known !== undefined && JSON.stringify(known) === JSON.stringify(spec);
      this.#specs.set(key, unchanged ? known : spec);
      if (unchanged) continue;
      this.#outcomes.delete(key);
      this.#queue.add(key);
    }
    for (const key of [...before.keys(), ...this.releases().map(keyOf)])
      if (!this.#specs.has(key)) this.#queue.add(key);
  }

  reconsiderAll(): void {
    for (const release of this.releases()) this.#queue.add(keyOf(release));
  }

  /** Undefined while the newest declaration is still being worked on. */
  outcomeOf(key: string): Outcome | undefined {
    return this.#outcomes.get(key);
  }

  releases(): Release[] {
    return this.#world.store
      .releases()
      .filter(({ metadata }) => metadata.labels?.[AGENT_LABEL] === this.#world.agent);
  }

  async #pass(key: string): Promise<number | undefined> {
    try {
      for (let rounds = 0; rounds < ROUNDS_PER_PASS; rounds += 1) {
        const round = await this.#round(key);
        if (!round.again) return round.wakeInMs;
      }
      throw new Error('it keeps changing under the agent; is another controller writing to it?');
    } finally {
      this.#onProgress();
    }
  }

  async #round(key: string): Promise<Round> {
    const spec = this.#specs.get(key);
    const settle = (outcome: Outcome): void => {
      if (spec && spec === this.#specs.get(key)) this.#outcomes.set(key, outcome);
    };
    try {
      if (this.#unsure.has(key)) await this.#world.store.refresh(key);
      this.#unsure.delete(key);
      const round = await this.#reconcilerOf(key).round(spec ? { spec } : this.#doubtAbout(key));
      if (!round.again) settle({ error: round.error });
      if (!spec) this.#forgetIfGone(key);
      return round;
    } catch (error) {
      this.#unsure.add(key);
      // Kubernetes' own controllers write to the same objects all the time.
      if (error instanceof ApiError && error.reason === 'Conflict') return { again: true };
      if (!(error instanceof ApiError) || error.status !== 0) settle({ error: (error as Error).message });
      throw error;
    }
  }

  #reconcilerOf(key: string): Reconciler {
    const reconciler = this.#reconcilers.get(key) ?? new Reconciler(key, this.#world);
    this.#reconcilers.set(key, reconciler);
    return reconciler;
  }

  #forgetIfGone(key: string): void {
    if (this.#world.store.observe(key).release || this.#declaration?.withheld.has(key)) return;
    this.#reconcilers.delete(key);
    this.#outcomes.delete(key);
  }

  #doubtAbout(key: string): Declared {
    if (!this.#declaration)
      return { doubt: { reason: 'GitUnread', message: 'git has not been read since the agent started' } };
    const approval = this.#declaration.approvals.get(key);
    const frozen = this.#declaration.withheld.get(key);
    if (frozen !== undefined) return { approval, doubt: { reason: 'Frozen', message: frozen } };
    return {
      approval,
      doubt: {
        reason: 'Undeclared',
        message: 'git does not declare this workload, or its file cannot be read',
      },
    };
  }
}
