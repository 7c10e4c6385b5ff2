import type { Logger } from 'pino';
import type { ApprovalSpec, Ledger, Release, ReleaseSpec } from '../../schemas/types/release.js';
import { ApiError } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import type { Deployment } from '../kube/objects.js';
import { RELEASES } from '../kube/resources.js';
import { sameData } from '../manifests/digest.js';
import { ApplyLog, RETRY_REFUSED_MS } from './apply-log.js';
import { AGENT_LABEL, isHeld } from './custody/marks.js';
import { plainWrites } from './custody/next-writes.js';
import type { Write } from './custody/write.js';
import { decide, type Decision, type Facts, isGoverned, type Word } from './decide.js';
import type { Obstacle } from './obstacle.js';
import { anyPodLeaving } from './old-pods.js';
import { preflight } from './preflight.js';
import type { Observed, WorkloadStore } from './workload-store.js';

/** What the newest commit says about a workload. */
export type Declared = { spec: ReleaseSpec } | { doubt: Obstacle; approval?: ApprovalSpec };

export interface Surroundings {
  agent: string;
  client: KubeClient;
  store: WorkloadStore;
  log: Logger;
  guardsMissing: () => string | undefined;
}

/** `again`: something was written, so there may be more to do. Else `error` says why git's word is not in force. */
export type Round = { again: true } | { again: false; wakeInMs?: number; error?: string };

const POD_POLL_MS = 500;

/** Carries out the decisions about one workload. All it remembers can be lost without harm. */
export class Reconciler {
  readonly #key: string;
  readonly #world: Surroundings;
  readonly #applies = new ApplyLog();
  /** By UID, since Kubernetes may delete an empty ReplicaSet while its pods are still shutting down. */
  readonly #revisionOfCell = new Map<string, string>();
  #checked?: { spec: ReleaseSpec; word: Word; expiresAt: number };
  /** Outlives a deleted Release, so that deleting one forgets no gate and no spent approval. */
  #ledger: Ledger = {};
  #writeRefusal?: string;

  constructor(key: string, world: Surroundings) {
    this.#key = key;
    this.#world = { ...world, log: world.log.child({ workload: key }) };
  }

  async round(declared: Declared): Promise<Round> {
    const observed = this.#world.store.observe(this.#key);
    const { release, deployment } = observed;
    const owner = release?.metadata.labels?.[AGENT_LABEL] ?? this.#world.agent;
    if (owner !== this.#world.agent) {
      return {
        again: false,
        error: `the agent "${owner}" governs it; to take it over, change ${AGENT_LABEL} on its Release`,
      };
    }
    if ('doubt' in declared) return release ? this.#govern(observed, release, declared) : { again: false };

    const { spec } = declared;
    if (!release && !isGoverned(spec) && !this.#ledger.stable && !(deployment && isHeld(deployment))) {
      return this.#keepPlain(spec.deployment, deployment);
    }
    const current = await this.#saveSpec(release, spec);
    return this.#govern(observed, current, await this.#check(spec, current, deployment));
  }

  async #keepPlain(declared: Deployment, live: Deployment | undefined): Promise<Round> {
    const writes = plainWrites({
      declared,
      live,
      isDue: (apply) => this.#applies.isDue(apply, undefined, Date.now()),
    });
    await this.#perform(writes);
    const error = this.#applies.refusal;
    return writes.length > 0
      ? { again: true }
      : { again: false, error, wakeInMs: error ? RETRY_REFUSED_MS : undefined };
  }

  async #govern(observed: Observed, release: Release, word: Word): Promise<Round> {
    const decision = await this.#decide(observed, release, word);
    if (decision.retire) {
      await this.#world.store.deleteRelease(release);
      this.#ledger = {};
      this.#world.log.info('no longer governed; its Release is deleted');
      return { again: true };
    }
    await this.#saveStatus(release, decision);
    const wasRefused = this.#writeRefusal !== undefined;
    await this.#perform(decision.writes);
    if (wasRefused || decision.writes.length > 0) return { again: true };

    const { obstacle } = decision;
    const error = obstacle && obstacle.reason !== 'RolloutPaused' ? obstacle.message : undefined;
    return { again: false, error, wakeInMs: nextLook(decision) };
  }

  async #decide({ deployment, replicaSets }: Observed, release: Release, word: Word): Promise<Decision> {
    const now = Date.now();
    const facts: Facts = {
      release,
      word,
      deployment,
      replicaSets,
      now,
      ledger: this.#ledgerOf(release),
      guardsMissing: this.#world.guardsMissing(),
      refusals: { apply: this.#applies.refusal, write: this.#writeRefusal },
      isDue: (apply) => this.#applies.isDue(apply, { deployment }, now),
    };
    const decision = decide(facts);
    if (decision.status.phase === 'Healthy') this.#revisionOfCell.clear();
    for (const { replicaSet, revision } of decision.cells)
      this.#revisionOfCell.set(replicaSet.metadata.uid ?? '', revision);
    if (decision.plan.wait?.for !== 'OldPods') return decision;

    // Pods are not watched. Only this one question needs them.
    const { run, stable } = decision.plan.ledger;
    const outgoing = [...this.#revisionOfCell].filter(
      ([, revision]) => revision !== (run?.target ?? stable)?.id,
    );
    const pods = deployment && outgoing.length > 0 ? await this.#world.store.podsSelectedBy(deployment) : [];
    const departure = {
      owners: new Set(outgoing.map(([uid]) => uid)),
      waitForEver: release.spec.budget.recreate === true,
      now,
    };
    return decide({ ...facts, oldPodsLeaving: anyPodLeaving(pods, departure) });
  }

  async #check(spec: ReleaseSpec, release: Release, deployment: Deployment | undefined): Promise<Word> {
    if (this.#checked?.spec === spec && Date.now() < this.#checked.expiresAt) return this.#checked.word;
    try {
      const revision = await preflight(
        this.#world.client,
        spec,
        this.#ledgerOf(release),
        deployment !== undefined,
      );
      this.#checked = { spec, word: { revision }, expiresAt: Infinity };
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const doubt: Obstacle = {
        reason: 'Rejected',
        message: `the API server rejects its pods: ${error.message}`,
      };
      this.#checked = {
        spec,
        word: { doubt, approval: spec.approval },
        expiresAt: Date.now() + RETRY_REFUSED_MS,
      };
    }
    return this.#checked.word;
  }

  #ledgerOf(release: Release): Ledger {
    return release.status?.ledger ?? this.#ledger;
  }

  /** The spec is a record of git's word and never a source of it, so an edit in the cluster is overwritten. */
  async #saveSpec(release: Release | undefined, spec: ReleaseSpec): Promise<Release> {
    const labels = { ...release?.metadata.labels, [AGENT_LABEL]: this.#world.agent };
    if (release && sameData([release.spec, release.metadata.labels], [spec, labels])) return release;
    const { name, namespace } = spec.deployment.metadata;
    const metadata = { name, namespace, ...release?.metadata, labels };
    return this.#world.store.saveRelease({ ...RELEASE_TYPE, metadata, spec }, 'spec');
  }

  async #saveStatus(release: Release, { status }: Decision): Promise<void> {
    if (!sameData(release.status ?? {}, status))
      await this.#world.store.saveRelease({ ...release, status }, 'status');
    this.#ledger = status.ledger;
    if (release.status?.phase !== status.phase || release.status.step !== status.step) {
      this.#world.log.info({ phase: status.phase }, status.message);
    }
  }

  async #perform(writes: Write[]): Promise<void> {
    for (const write of writes) {
      try {
        const result = await this.#world.store.perform(write);
        if (write.verb === 'apply') this.#applies.succeeded(write, result as Deployment);
        this.#world.log.info(write.purpose);
      } catch (error) {
        if (!isRefusal(error) || (error.status === 404 && write.object.metadata.resourceVersion)) throw error;
        const message = `cannot ${write.purpose}: ${error.message}`;
        if (write.verb !== 'apply') {
          this.#writeRefusal = message;
          throw error;
        }
        this.#applies.failed(write, message, Date.now());
      }
    }
    // Counting the pods is done because of a refusal, and does not show that it is over.
    if (!writes.some(({ verb }) => verb === 'mergeStatus')) this.#writeRefusal = undefined;
  }
}

const RELEASE_TYPE = { apiVersion: RELEASES.apiVersion, kind: RELEASES.kind } as Pick<
  Release,
  'apiVersion' | 'kind'
>;

function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && !error.retryable;
}

function nextLook({ plan, obstacle }: Decision): number | undefined {
  if (plan.wait?.for === 'OldPods') return POD_POLL_MS;
  if (obstacle?.reason === 'Rejected') return RETRY_REFUSED_MS;
  return plan.wakeAt === undefined ? undefined : Math.max(0, plan.wakeAt - Date.now());
}
