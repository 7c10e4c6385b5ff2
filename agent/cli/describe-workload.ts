import type { ApprovalSpec, Gate, ReleaseSpec, Step } from '../../schemas/types/release.js';
import type { DeclaredWorkload } from '../manifests/declaration.js';
import { stepSize } from '../release/step-size.js';
import { NO_SUBSET, sharesOf } from '../spread/shares.js';

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** What a workload will do, as far as git alone can tell. */
export function describeWorkload({ key, spec }: DeclaredWorkload): string[] {
  const replicas = spec.deployment.spec.replicas ?? 1;
  const size =
    spec.deployment.spec.replicas === undefined
      ? 'replicas not set (counted as 1)'
      : counted(replicas, 'replica');
  const details = [
    ...(spec.rollout ? describeRollout(spec, spec.rollout, replicas) : []),
    ...(spec.subsets.length > 0 ? [describeSpread(spec, replicas)] : []),
    ...(spec.approval ? [describeApproval(spec.approval, spec.revision)] : []),
  ];
  return [`${key}: revision ${spec.revision}, ${size}`, ...details.map((line) => `  ${line}`)];
}

function describeRollout(
  { approval, revision, paused }: ReleaseSpec,
  gate: Gate,
  replicas: number,
): string[] {
  const { name, steps } = gate;
  const approved =
    approval?.decision === 'approve' && approval.revision === revision ? (approval.step ?? 0) : 0;
  const lines = steps.map((step, index) => {
    const pods = `${stepSize(gate, index + 1, replicas)} of ${counted(replicas, 'pod')}`;
    const pause = describePause(step, index + 1 === steps.length);
    const note = step.pause !== 'None' && index < approved ? ' (approved)' : '';
    return `  step ${index + 1} (${step.replicas}): ${pods}, ${pause}${note}`;
  });
  if (steps.at(-1)?.replicas !== '100%') lines.push('  then all pods');
  return [`Rollout ${name}${paused ? ' (stopped by strategy.paused)' : ''}:`, ...lines];
}

function describePause({ pause, seconds = 0, replicas }: Step, isLast: boolean): string {
  if (pause === 'Approval') return 'waits for an approval: it has no pause duration';
  if (pause === 'Timer') return `waits ${counted(seconds, 'second')}, or until it is approved`;
  return `does not wait: ${isLast && replicas === '100%' ? 'a last step of 100% never does' : 'its pause duration is 0 or less'}`;
}

function describeSpread({ subsets }: ReleaseSpec, replicas: number): string {
  const shares = [...sharesOf(subsets, replicas)].map(([name, pods]) =>
    name === NO_SUBSET ? `${pods} in no subset` : `${name} ${pods}`,
  );
  return `Spread: ${shares.join(', ')}`;
}

function describeApproval({ decision, step, revision }: ApprovalSpec, declared: string): string {
  const what = step === undefined ? decision : `${decision} through step ${step}`;
  return `Approval: ${what}${revision === declared ? '' : `, but of another revision (${revision})`}`;
}
