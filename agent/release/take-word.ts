import type { ApprovalSpec, Ledger, Release, Revision } from '../../schemas/types/release.js';
import { serveRequests } from '../gates/emergency.js';
import type { Deployment, ReplicaSet } from '../kube/objects.js';
import { adopt, fitToSelector, obstacleToAdoption } from './custody/adopt.js';
import type { Rivals } from './kruise-rivals.js';
import type { Obstacle } from './obstacle.js';
import { abort } from './planner/ledger.js';
import { takeIntent } from './planner/plan.js';

/** Git's word on a workload, checked by the API server; or why there is none to act on. */
export type Word =
  { revision: Revision; deployment: Deployment } | { doubt: Obstacle; approval?: ApprovalSpec };

export interface Hearing {
  release: Release;
  ledger: Ledger;
  word: Word;
  deployment: Deployment | undefined;
  replicaSets: ReplicaSet[];
  rivals: Rivals | undefined;
}

/** Brings the ledger up to date with emergency requests and with git, unless the cluster gives cause for doubt. */
export function takeWord(hearing: Hearing): { word: Word; ledger: Ledger } {
  const {
    release: { spec, metadata },
    deployment,
    replicaSets,
    rivals,
  } = hearing;
  const word = doubtIn(hearing) ?? hearing.word;
  const inheritedReplicas = deployment
    ? undefined
    : (rivals?.cloneSetReplicas ?? hearing.ledger.inheritedReplicas);
  const ledger = {
    ...serveRequests(hearing.ledger, metadata.annotations ?? {}, spec.revision),
    inheritedReplicas,
  };
  if ('doubt' in word)
    return { word, ledger: takeIntent(endIfGone(ledger, word.doubt, deployment), undefined, word.approval) };

  const { revision } = word;
  const stable = deployment
    ? (ledger.stable ?? adopt(deployment, replicaSets, revision, spec.deployment.spec.template))
    : ledger.stable && fitToSelector(ledger.stable, spec.deployment);
  return {
    word,
    ledger: takeIntent(
      { ...ledger, stable },
      { revision, rollout: spec.rollout, approval: spec.approval, gateRollbacks: spec.policy?.gateRollbacks },
    ),
  };
}

/** Its Services would otherwise stay pinned to pods that no longer exist. */
function endIfGone(ledger: Ledger, { reason }: Obstacle, deployment: Deployment | undefined): Ledger {
  if (reason !== 'Undeclared' || deployment || !ledger.run) return ledger;
  return abort(ledger, ledger.run.target.id, 'git dropped the workload, and its Deployment is gone');
}

function doubtIn({ release, ledger, deployment, word, rivals }: Hearing): Word | undefined {
  if ('doubt' in word) return undefined;
  const { approval } = release.spec;
  if (rivals) return { approval, doubt: { reason: 'KruiseIsLive', message: rivals.advice } };
  const message = deployment && !ledger.stable ? obstacleToAdoption(deployment) : undefined;
  return message === undefined ? undefined : { approval, doubt: { reason: 'PausedElsewhere', message } };
}
