import type {
  ApprovalSpec,
  Ledger,
  Release,
  ReleaseSpec,
  ReleaseStatus,
  Revision,
} from '../../schemas/types/release.js';
import type { Deployment, ReplicaSet } from '../kube/objects.js';
import { releaseStatus } from '../report/release-status.js';
import { adopt, obstacleToAdoption } from './custody/adopt.js';
import { type Apply, replicasToApply } from './custody/desired-deployment.js';
import { HELD_LABEL, isHeld, STABLE_REVISION_ANNOTATION } from './custody/marks.js';
import { needsCells, nextWrites } from './custody/next-writes.js';
import { type LiveCell, readCells } from './custody/read-cells.js';
import type { Write } from './custody/write.js';
import type { Obstacle } from './obstacle.js';
import { type Plan, planRelease, takeIntent } from './planner/plan.js';

/** Git's word on a workload: the revision that its Release's spec declares, or why there is none to act on. */
export type Word = { revision: Revision } | { doubt: Obstacle; approval?: ApprovalSpec };

export interface Facts {
  release: Release;
  ledger: Ledger;
  word: Word;
  deployment: Deployment | undefined;
  replicaSets: ReplicaSet[];
  /** Why the guards cannot be relied on. */
  guardsMissing: string | undefined;
  /** Why the API server refused to apply the Deployment, and why it refused any other write. */
  refusals: { apply?: string; write?: string };
  isDue: (apply: Apply) => boolean;
  oldPodsLeaving?: boolean;
  now: number;
}

export interface Decision {
  /** To be stored before any of the writes is made. */
  status: ReleaseStatus;
  writes: Write[];
  plan: Plan;
  cells: LiveCell[];
  obstacle: Obstacle | undefined;
  /** Nothing governs the workload any more and its Deployment is plain again, so the Release can go. */
  retire: boolean;
}

const DEFAULT_DEADLINE_SECONDS = 600;

/** A revision that git aborts needs a Release too, or nothing would keep it out. */
export function isGoverned({ rollout, subsets, approval, revision }: ReleaseSpec): boolean {
  return (
    rollout !== undefined ||
    subsets.length > 0 ||
    (approval?.decision === 'abort' && approval.revision === revision)
  );
}

/** Everything that the agent decides about one governed workload. */
export function decide(facts: Facts): Decision {
  const { release, deployment, now } = facts;
  const { spec } = release;
  const word = adoptionDoubt(facts) ?? facts.word;
  const ledger = updatedLedger(facts, word);
  const cells = deployment ? readCells(deployment, facts.replicaSets, ledger.stable) : [];
  const replicas = (deployment ?? spec.deployment).spec.replicas ?? 1;
  const obstacle = obstacleOf(facts, word, ledger);
  const scaling = 'revision' in word && isAboutToScale(spec, deployment);

  const plan = planRelease(ledger, {
    budget: spec.budget,
    replicas,
    cells,
    halted: obstacle !== undefined || scaling,
    oldPodsLeaving: facts.oldPodsLeaving,
    deadlineSeconds: spec.deployment.spec.progressDeadlineSeconds ?? DEFAULT_DEADLINE_SECONDS,
    now,
  });
  const writes = nextWrites({
    declared: spec.deployment,
    live: deployment,
    cells,
    plan,
    guardsAct: facts.guardsMissing === undefined,
    isDue: (apply) => 'revision' in word && facts.isDue(apply),
    refused: facts.refusals.write !== undefined,
  });
  const status = releaseStatus({
    release,
    plan,
    replicas,
    obstacle:
      facts.refusals.write === undefined ? obstacle : { reason: 'Rejected', message: facts.refusals.write },
    approval: 'revision' in word ? spec.approval : word.approval,
    finishing: scaling || isFinishing(deployment, plan.ledger),
    now,
  });
  return {
    status,
    writes,
    plan,
    cells,
    obstacle,
    retire: writes.length === 0 && mayRetire(facts, plan.ledger),
  };
}

function adoptionDoubt({ ledger, deployment, word }: Facts): Word | undefined {
  const message =
    deployment && !ledger.stable && 'revision' in word ? obstacleToAdoption(deployment) : undefined;
  return message === undefined ? undefined : { doubt: { reason: 'PausedElsewhere', message } };
}

function updatedLedger({ ledger, release: { spec }, deployment, replicaSets }: Facts, word: Word): Ledger {
  if ('doubt' in word) return takeIntent(ledger, undefined, word.approval);
  const { revision } = word;
  const stable = ledger.stable ?? (deployment && adopt(deployment, replicaSets, revision));
  return takeIntent({ ...ledger, stable }, { revision, rollout: spec.rollout, approval: spec.approval });
}

function obstacleOf(
  { release, deployment, guardsMissing, refusals }: Facts,
  word: Word,
  ledger: Ledger,
): Obstacle | undefined {
  if (guardsMissing !== undefined && (needsCells(ledger) || (deployment && isHeld(deployment)))) {
    return { reason: 'GuardsMissing', message: `no pod is moved: ${guardsMissing}` };
  }
  if ('doubt' in word) return word.doubt;
  if (refusals.apply !== undefined) return { reason: 'Rejected', message: refusals.apply };
  if (release.spec.paused && ledger.run)
    return { reason: 'RolloutPaused', message: 'the Rollout has strategy.paused set' };
  return undefined;
}

/** A step must not be judged by a replica count that the same commit is about to change. */
function isAboutToScale({ deployment: declared }: ReleaseSpec, live: Deployment | undefined): boolean {
  return (
    live !== undefined &&
    (replicasToApply(declared.spec.replicas, live) ?? live.spec.replicas) !== live.spec.replicas
  );
}

/** The Deployment has yet to be created, to get the promoted template, or to be handed back. */
function isFinishing(deployment: Deployment | undefined, ledger: Ledger): boolean {
  if (!deployment) return true;
  const { labels = {}, annotations = {} } = deployment.metadata;
  return (
    annotations[STABLE_REVISION_ANNOTATION] !== ledger.stable?.id ||
    HELD_LABEL in labels !== needsCells(ledger)
  );
}

function mayRetire({ release, word, deployment }: Facts, ledger: Ledger): boolean {
  if ('doubt' in word || isGoverned(release.spec) || (deployment && isHeld(deployment))) return false;
  return !ledger.gate && !ledger.aborted && !needsCells(ledger);
}
