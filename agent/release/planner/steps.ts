import type { Run, Step } from '../../../schemas/types/release.js';
import { countOf, sum } from '../amount.js';
import { firstUnapprovedStep } from './allowance.js';
import { isExact, type Row } from './table.js';

/** What a release in flight is waiting for. */
export type Wait =
  | { for: 'Pods' | 'OldPods' | 'Resume' | 'Replicas' | 'Overdue' }
  | { for: 'Approval'; step: number }
  | { for: 'Timer'; until: number };

export type Progress =
  | { next: 'Wait'; run: Run; wait: Wait; wakeAt?: number }
  | { next: 'Step'; run: Run }
  | { next: 'Promote' }
  | { next: 'Abort' };

export interface StepFacts {
  rows: Row[];
  replicas: number;
  /** The planner has resizes to make. */
  moving: boolean;
  /** Something outside the steps holds the release where it is. */
  halted: boolean;
  oldPodsLeaving: boolean;
  deadlineSeconds: number;
  now: number;
}

export function progress(run: Run, facts: StepFacts): Progress {
  const resting: Run = { ...run, waitingSince: undefined };
  const unapproved = firstUnapprovedStep(run);
  if (facts.halted) return { next: 'Wait', run: resting, wait: { for: 'Resume' } };
  if (run.step === 0) return { next: 'Step', run: { ...run, step: 1 } };
  if (facts.replicas === 0) return atZeroReplicas(run, facts);
  if (unapproved < run.step) {
    return {
      next: 'Wait',
      run: resting,
      wait: isExact(facts.rows) ? { for: 'Approval', step: unapproved } : PODS,
    };
  }

  const step = run.gate?.steps[run.step - 1];
  if (!isExact(facts.rows) || !newPodsPass(run, facts.rows, step)) return awaitPods(run, step, facts);
  if (step) return pause({ ...resting, pausedAt: run.pausedAt ?? timeText(facts.now) }, step, facts.now);
  return facts.oldPodsLeaving
    ? { next: 'Wait', run: resting, wait: { for: 'OldPods' } }
    : { next: 'Promote' };
}

const PODS: Wait = { for: 'Pods' };

/** With no pods no step can prove itself and no timer runs. Only an approval of the whole release ends it. */
function atZeroReplicas(run: Run, { rows }: StepFacts): Progress {
  const asleep: Run = { ...run, pausedAt: undefined, waitingSince: undefined, mostAvailable: undefined };
  if (!isExact(rows)) return { next: 'Wait', run: asleep, wait: PODS };
  const lastPause = run.gate?.steps.findLastIndex(({ pause }) => pause !== 'None') ?? -1;
  const approved = !run.gate || run.approvedStep >= Math.max(1, lastPause + 1);
  return approved ? { next: 'Promote' } : { next: 'Wait', run: asleep, wait: { for: 'Replicas' } };
}

function pause(run: Run, step: Step, now: number): Progress {
  const until = Date.parse(run.pausedAt ?? '') + (step.seconds ?? 0) * 1000;
  if (run.approvedStep >= run.step || (step.pause !== 'Approval' && now >= until)) {
    return {
      next: 'Step',
      run: { ...run, step: run.step + 1, pausedAt: undefined, mostAvailable: undefined },
    };
  }
  if (step.pause === 'Approval') return { next: 'Wait', run, wait: { for: 'Approval', step: run.step } };
  return { next: 'Wait', run, wait: { for: 'Timer', until }, wakeAt: until };
}

/** The deadline runs only while the agent itself has nothing to do, and never in a pause. */
function awaitPods(run: Run, step: Step | undefined, facts: StepFacts): Progress {
  const available = availableNewPods(run, facts.rows);
  const mostAvailable = Math.max(available, run.mostAvailable ?? 0);
  if (facts.moving || run.pausedAt !== undefined) {
    return { next: 'Wait', run: { ...run, mostAvailable, waitingSince: undefined }, wait: PODS };
  }
  const since = (available > (run.mostAvailable ?? 0) ? undefined : run.waitingSince) ?? timeText(facts.now);
  const waiting: Run = { ...run, mostAvailable, waitingSince: since };
  const deadline = Date.parse(since) + facts.deadlineSeconds * 1000;
  if (facts.now < deadline) return { next: 'Wait', run: waiting, wait: PODS, wakeAt: deadline };

  const started = sum(facts.rows, ({ cell }) => (cell.revision === run.target.id ? cell.size : 0));
  // Only a canary whose own pods fail is to blame. Past the last step, the new pods may be all that serves.
  return step && available < started
    ? { next: 'Abort' }
    : { next: 'Wait', run: waiting, wait: { for: 'Overdue' } };
}

function newPodsPass(run: Run, rows: Row[], step: Step | undefined): boolean {
  const wanted = sum(rows, (row) => (row.cell.revision === run.target.id ? row.wanted : 0));
  const tolerated = step ? countOf(run.gate?.failureThreshold ?? 0, wanted, Math.ceil) : 0;
  return availableNewPods(run, rows) >= Math.max(1, wanted - tolerated);
}

function availableNewPods(run: Run, rows: Row[]): number {
  return sum(rows, ({ cell }) => (cell.revision === run.target.id ? cell.available : 0));
}

function timeText(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}
