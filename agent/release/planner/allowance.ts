import type { Ledger, Revision, Run } from '../../../schemas/types/release.js';
import { sum } from '../amount.js';
import { stepSize } from '../step-size.js';
import { type Cell, footprint } from './cell.js';
import { awaitsPin, isCutOver } from './exposure.js';
import { podsKeptOld } from './partition.js';
import type { Workload } from './sizing.js';
import { firstUnapprovedStep, gateOf, isWithdrawn, stepOf } from './stage.js';

/** How much of a new revision the gates let run. */
export interface Allowance {
  target: Revision;
  pods: number;
  /** Not even surge may add to `pods`. */
  capped: boolean;
  /** No new pod may start, so one that goes is lost to the release. */
  frozen?: boolean;
}

export interface Allowances {
  /** New pods that take the place of stable ones. */
  inPlace?: Allowance;
  /** Extra pods, outside budget and quotas. A canary's have cells of their own; blue-green's will stay. */
  beside?: Allowance & { extra: boolean };
}

export function allowancesOf(
  run: Run,
  ledger: Ledger,
  { replicas, cells, halted, staging }: Workload,
): Allowances {
  const { target } = run;
  if (run.step === 0) return {};
  const gate = gateOf(run);
  const waits = (halted && !run.switched) || awaitsPin(run, ledger.traffic) || hasLeftovers(run, cells);
  const withdrawn = isWithdrawn(run);
  const keptOld = podsKeptOld(run, staging, replicas);

  // Halted, waiting for a pin, or with its approval withdrawn, a release keeps the pods that it has and gets no more.
  const allow = (podsAt: (step: number) => number, extra: boolean): Allowance => {
    const existing = sum(cells, (cell) =>
      cell.revision === target.id && cell.extra === extra ? cell.size : 0,
    );
    const assured = waits ? 0 : podsAt(Math.min(run.step, firstUnapprovedStep(run)));
    const capped =
      waits || withdrawn || keptOld !== undefined || (stepOf(run)?.replicas ?? '100%') !== '100%';
    const pods = Math.min(podsAt(run.step), Math.max(existing, assured));
    return { target, capped, pods, frozen: assured < pods };
  };
  const ofStep = (step: number): number => stepSize(gate, step, replicas);
  const allAtPromotion = (before: (step: number) => number) => (step: number) =>
    step > gate.steps.length ? replicas - (keptOld ?? 0) : before(step);

  const cutOver = isCutOver(run, ledger);
  if (gate.style === 'Canary') {
    const beside = { ...allow(cutOver ? () => 0 : ofStep, true), capped: true, extra: true };
    return {
      beside,
      inPlace: stepOf(run)
        ? undefined
        : allow(
            allAtPromotion(() => 0),
            false,
          ),
    };
  }
  const allowance = allow(allAtPromotion(ofStep), false);
  return gate.style === 'BlueGreen' && !cutOver
    ? { beside: { ...allowance, capped: true, extra: false } }
    : { inPlace: allowance };
}

/** Pods of the same revision in the other table, from another style or a promotion that was stopped, would add to these. */
function hasLeftovers(run: Run, cells: Cell[]): boolean {
  const extra = gateOf(run).style === 'Canary';
  return (
    (stepOf(run) !== undefined || isWithdrawn(run)) &&
    cells.some((cell) => cell.revision === run.target.id && cell.extra !== extra && footprint(cell) > 0)
  );
}
