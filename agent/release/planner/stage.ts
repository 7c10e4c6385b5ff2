import type { Gate, Route, Run, Step } from '../../../schemas/types/release.js';

const NO_STEPS: Gate = { name: '', steps: [] };

export function gateOf({ gate = NO_STEPS }: Run): Gate {
  return gate;
}

/** Undefined before the first step and after the last. */
export function stepOf(run: Run): Step | undefined {
  return gateOf(run).steps[run.step - 1];
}

/** With no stable pod working, a pin would only keep requests from the fix. The step then runs as a plain one. */
export function routeOf(run: Run): Route | undefined {
  return run.stableIsDown ? undefined : stepOf(run)?.route;
}

export function isPromoting(run: Run): boolean {
  return run.step > gateOf(run).steps.length;
}

/** The first step that waits for an approval which git does not hold. Infinity when there is none. */
export function firstUnapprovedStep(run: Run): number {
  const index = gateOf(run).steps.findIndex(
    ({ pause }, at) =>
      pause === 'Approval' && at >= run.approvedStep && !run.passedByChecks?.includes(at + 1),
  );
  return index < 0 || run.switched ? Infinity : index + 1;
}

/** The release has left a step on an approval that git has since taken back. */
export function isWithdrawn(run: Run): boolean {
  return firstUnapprovedStep(run) < run.step;
}

export function timeText(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}
