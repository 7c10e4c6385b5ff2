import { deepStrictEqual, equal, fail, ok } from 'node:assert/strict';
import { planRelease, takeIntent } from '../../../agent/release/planner/plan.js';
import { placementOf } from '../../../agent/spread/placement.js';
import {
  countBy,
  expectedBudget,
  expectedNewPods,
  expectedShares,
  podsOverQuota,
} from '../../support/expected.js';
import { GateOracle } from './gate-oracle.js';
import { ReplicaSets } from './replica-sets.js';

const MOST_ROUNDS = 600;

/** The real planner against modelled ReplicaSets, with promises 1 to 3 checked at each thing that it does. */
export class Simulation {
  ledger = {};
  now = Date.parse('2030-01-01T00:00:00Z');
  files = [];
  oracle = new GateOracle();
  /** What the run came across, so that a test can tell that the scenarios reach it. */
  seen = new Set();

  constructor({ replicas, budget, subsets, rollout, minReadySeconds }) {
    Object.assign(this, { replicas, budget });
    this.git = { revision: 'v1', subsets, rollout };
    this.cluster = new ReplicaSets(minReadySeconds);
    this.quiesce();
  }

  act(action) {
    const { cluster, git } = this;
    const onPod = (effect) => {
      const pods = cluster.pods();
      if (pods.length > 0) effect.call(cluster, pods[action.pod % pods.length]);
    };
    const effects = {
      agent: () => this.agent(),
      crash: () => this.agent((_resize, index) => (action.survivors >> index) % 2 === 1),
      controller: () => cluster.sets.length > 0 && this.sync(cluster.sets[action.set % cluster.sets.length]),
      kubelet: () => onPod(cluster.start),
      round: () => this.round(),
      quiesce: () => this.quiesce(),
      podFails: () => onPod(cluster.fail),
      podIsDeleted: () => onPod(cluster.delete),
      scale: () => (this.replicas = action.replicas),
      commit: () => (git.revision = action.revision),
      revert: () => (git.revision = this.oracle.stable),
      approve: () => this.write({ revision: git.revision, decision: 'approve', step: action.step }),
      approveAnother: () => this.write({ revision: action.revision, decision: 'approve', step: 9 }),
      restoreOldApproval: () => (git.approval = this.files[action.file % this.files.length]),
      withdraw: () => (git.approval = undefined),
      decide: () => this.write({ revision: git.revision, decision: action.decision }),
      editSpread: () => (git.subsets = action.subsets),
      editRollout: () => (git.rollout = action.rollout),
      wait: () => (this.now += action.seconds * 1000),
    };
    effects[action.type]();
  }

  write(approval) {
    this.git.approval = { ...approval, issuedAt: String(this.files.length) };
    this.files.push(this.git.approval);
  }

  /** One pass of the agent. After a crash only some of its resizes have been made. */
  agent(survives = () => true) {
    const { git, budget, replicas, now } = this;
    const revision = { id: git.revision, template: { spec: { image: git.revision } }, subsets: git.subsets };
    const ledger = takeIntent(this.ledger, { revision, rollout: git.rollout, approval: git.approval });
    const situation = {
      budget,
      replicas,
      now,
      cells: this.cluster.cells(),
      halted: false,
      oldPodsLeaving: false,
      deadlineSeconds: 600,
    };
    this.plan = planRelease(ledger, situation);
    // All that the agent remembers has to survive being stored.
    this.ledger = JSON.parse(JSON.stringify(this.plan.ledger));

    this.oracle.read(git, now);
    this.checkLedger();
    this.checkPause();
    for (const resize of this.plan.resizes.filter(survives)) {
      this.checkBirthplace(resize);
      this.keepingPromises(() => this.cluster.resize(resize));
    }
  }

  sync(set) {
    this.keepingPromises(() => this.cluster.sync(set));
  }

  round() {
    this.agent();
    for (const set of this.cluster.sets) this.sync(set);
    for (const pod of this.cluster.pods()) this.cluster.start(pod);
  }

  quiesce() {
    const snapshot = () => JSON.stringify([this.ledger, this.cluster.sets]);
    for (let rounds = 0; rounds < MOST_ROUNDS; rounds += 1) {
      const before = snapshot();
      this.round();
      if (snapshot() === before) return;
    }
    fail('the planner never comes to rest');
  }

  /** Scaling, a commit or a failed pod may put a count out of bounds. Nothing else may take it further out. */
  keepingPromises(action) {
    const before = this.breaches();
    action();
    for (const [promise, pods] of Object.entries(this.breaches())) {
      if (pods > Math.max(0, before[promise] ?? 0)) fail(`${promise}: ${pods} pods out of bounds`);
    }
  }

  breaches() {
    const { replicas, now } = this;
    const { surge, unavailable } = expectedBudget(this.budget, replicas);
    const pods = this.cluster.committed();
    const gated = Object.entries(countBy(pods, ({ revision }) => revision)).map(([revision, count]) => [
      `Gated (${revision})`,
      count - this.oracle.allowed(revision, replicas, now),
    ]);
    const inSubsets = countBy(pods, ({ subset }) => subset);
    return {
      ...Object.fromEntries(gated),
      Exact: podsOverQuota(inSubsets, expectedShares(this.git.subsets, replicas)) - surge,
      'Available (too many)': pods.length - replicas - surge,
      'Available (too few)': replicas - unavailable - this.cluster.staysAvailable(),
    };
  }

  checkBirthplace({ cell, size }) {
    if (size < cell.size) return;
    const subset = this.git.subsets.find(({ name }) => name === cell.subset);
    ok(
      cell.subset in expectedShares(this.git.subsets, this.replicas),
      'Exact: a pod is born into a subset with no share',
    );
    equal(
      cell.placement,
      subset ? placementOf(subset) : '',
      'Exact: a pod is born with an outdated placement',
    );
  }

  checkLedger() {
    const { stable, aborted, outcome } = this.ledger;
    if (outcome) this.seen.add(outcome);
    if (aborted) this.oracle.abort(aborted.revision);
    if (stable.id === this.oracle.stable) return;
    equal(
      this.oracle.allowed(stable.id, this.replicas, this.now),
      Infinity,
      'Gated: promoted without approval',
    );
    this.oracle.promote();
  }

  checkPause() {
    const { wait, resizes } = this.plan;
    if (wait?.for !== 'Approval' && wait?.for !== 'Timer') return;
    this.seen.add(wait.step < this.ledger.run.step ? 'Withdrawn' : wait.for);
    deepStrictEqual(resizes, [], 'a pause with pods on the move');
    this.checkLayout();
  }

  checkLayout() {
    const inSubsets = countBy(this.cluster.committed(), ({ subset }) => subset);
    deepStrictEqual(
      inSubsets,
      expectedShares(this.git.subsets, this.replicas),
      'Exact: not every subset holds its share',
    );
  }

  /** With healthy pods and nobody acting, a release comes to a pause that git declares, or to its end. */
  checkResting() {
    this.quiesce();
    const { run, stable } = this.ledger;
    if ([stable.id, this.git.revision].includes('broken')) return;
    this.checkLayout();
    if (!run || this.replicas === 0) return;
    const { wait } = this.plan;
    ok(wait.for === 'Approval' || wait.for === 'Timer', `stuck waiting for ${wait.for}`);
    if (wait.step < run.step) return;
    const reached = this.oracle.release.steps.slice(0, run.step).map((step) => step.replicas);
    const newPods = this.cluster.committed().filter(({ revision }) => revision === run.target.id);
    equal(newPods.length, expectedNewPods(reached, this.replicas), 'the step has not got its pods');
  }

  /** Whatever came before, a healthy and fully approved revision ends up alone and exact. */
  checkConverges() {
    this.git.revision = 'final';
    this.write({ revision: 'final', decision: 'approve', step: 9 });
    this.quiesce();
    equal(this.ledger.stable.id, 'final', 'it does not converge');
    this.checkLayout();
    ok(this.cluster.pods().every(({ set, pod }) => set.key.revision === 'final' && pod.available));
  }
}
