import type { Run } from '../../../schemas/types/release.js';
import { sum } from '../amount.js';
import { stepSize } from '../step-size.js';
import type { Cell } from './cell.js';
import type { Allowance } from './table.js';

/** The first step that waits for an approval which git does not hold. Infinity when there is none. */
export function firstUnapprovedStep({ gate, approvedStep }: Run): number {
  const index = gate?.steps.findIndex(({ pause }, at) => pause === 'Approval' && at >= approvedStep) ?? -1;
  return index < 0 ? Infinity : index + 1;
}

export function allowanceOf(run: Run, replicas: number, cells: Cell[]): Allowance {
  const { target } = run;
  if (run.step === 0) return { target, pods: 0, capped: true };
  const gate = run.gate ?? { name: '', steps: [] };
  const step = gate.steps[run.step - 1];
  const pods = step ? stepSize(gate, run.step, replicas) : replicas;

  const unapproved = firstUnapprovedStep(run);
  if (unapproved >= run.step) return { target, pods, capped: step !== undefined && step.replicas !== '100%' };

  // An approval was withdrawn. The pods that it let in may stay, but no more come.
  const existing = sum(cells, (cell) => (cell.revision === target.id ? cell.size : 0));
  return {
    target,
    pods: Math.min(pods, Math.max(existing, stepSize(gate, unapproved, replicas))),
    capped: true,
  };
}
