import type { ApprovalSpec, Budget, Ledger, Revision } from '../../../schemas/types/release.js';
import { allowanceOf } from './allowance.js';
import { type Cell, footprint } from './cell.js';
import { abort, followGit, heedAbort, type Intent, promote } from './ledger.js';
import { limitsOf } from './limits.js';
import { planResizes, type Resize } from './resize.js';
import { progress, type Wait } from './steps.js';
import { layOut, type Row } from './table.js';

export interface Situation {
  budget: Budget;
  replicas: number;
  cells: Cell[];
  /** Keeps the release at its step: the Rollout is paused, or something is in doubt. */
  halted: boolean;
  /** Whether pods of outgoing revisions are still shutting down. Until someone has looked, they may be. */
  oldPodsLeaving?: boolean;
  deadlineSeconds: number;
  now: number;
}

export interface Plan {
  /** To be stored before any resize is made. */
  ledger: Ledger;
  rows: Row[];
  resizes: Resize[];
  wait?: Wait;
  /** When time alone will change the plan. */
  wakeAt?: number;
}

/** Brings the ledger up to date with git. Without an intent, only an abort of the release in flight counts. */
export function takeIntent(ledger: Ledger, intent: Intent | undefined, approval?: ApprovalSpec): Ledger {
  if (intent) return followGit(ledger, intent);
  return ledger.run ? heedAbort(ledger, approval, ledger.run.target.id) : ledger;
}

/** Moves the release as far as its gates allow, and says which cells to resize next. */
export function planRelease(ledger: Ledger, situation: Situation): Plan {
  const { stable, run } = ledger;
  if (!stable) return { ledger, rows: [], resizes: [] };
  const sized = sizeCells(ledger, stable, situation);
  if (!run) return sized;

  const outcome = progress(run, {
    ...situation,
    rows: sized.rows,
    moving: sized.resizes.length > 0,
    oldPodsLeaving: situation.oldPodsLeaving ?? true,
  });
  switch (outcome.next) {
    case 'Wait':
      return {
        ...sized,
        ledger: { ...ledger, run: outcome.run },
        wait: sized.wait ?? outcome.wait,
        wakeAt: outcome.wakeAt,
      };
    case 'Step':
      return planRelease({ ...ledger, run: outcome.run }, situation);
    case 'Promote':
      return planRelease(promote(ledger), situation);
    case 'Abort': {
      const cause = `its pods made no progress for ${situation.deadlineSeconds}s at step ${run.step}`;
      return planRelease(abort(ledger, run.target.id, cause), situation);
    }
  }
}

function sizeCells(ledger: Ledger, stable: Revision, situation: Situation): Plan {
  const { budget, replicas, cells } = situation;
  const allowance = ledger.run && allowanceOf(ledger.run, replicas, cells);
  const rows = layOut({ replicas, stable, allowance, cells });
  const resizes = planResizes({
    rows,
    limits: limitsOf(budget, replicas),
    stableRevision: stable.id,
    allowance,
  });
  const plan = { ledger, rows, resizes };
  return budget.recreate && !ledger.run?.gate
    ? withoutOverlap(plan, (allowance?.target ?? stable).id, situation)
    : plan;
}

/** The Recreate strategy: all pods of other revisions go at once, and none comes until they are gone. */
function withoutOverlap(plan: Plan, revision: string, { cells, oldPodsLeaving = true }: Situation): Plan {
  const outgoing = cells.filter((cell) => cell.revision !== revision && footprint(cell) > 0);
  if (outgoing.length > 0) {
    return { ...plan, resizes: outgoing.filter(({ size }) => size > 0).map((cell) => ({ cell, size: 0 })) };
  }
  const grows = plan.resizes.some(({ cell, size }) => size > cell.size);
  return grows && oldPodsLeaving ? { ...plan, resizes: [], wait: { for: 'OldPods' } } : plan;
}
