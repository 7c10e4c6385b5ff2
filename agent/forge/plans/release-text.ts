import { describeRoute } from '../../cli/describe-route.js';
import { counted } from '../../cli/describe-workload.js';
import type { ReleaseEffect } from '../../plan/effects.js';
import { type PlannedStep, stepsAwaitingApproval } from '../../plan/steps.js';
import { code, table } from '../markdown.js';
import { folded } from './room.js';

const MOST_STEPS = 20;

const STYLES = {
  Partition: 'partition style: new pods replace stable ones',
  Canary: 'canary style: extra pods run beside the stable ones',
  BlueGreen: 'blue-green style: new pods run beside the stable ones',
};

export function releaseText(release: ReleaseEffect): string {
  const { revision, style, steps } = release;
  const waiting = stepsAwaitingApproval(steps);
  const gating = waiting.length > 0 ? awaitingText(waiting) : '**No step waits for an approval.**';
  const notes = [
    release.paused && 'It starts no pod while the Rollout has `strategy.paused`.',
    release.hasChecks && 'The metric checks must pass at every pause.',
    release.hasWindows && 'It moves only when the release windows and freezes allow.',
    release.approvalMayBeSpent &&
      'Its Approval is in git already, and opens nothing if an earlier release has spent it.',
  ].filter((note) => note !== false);
  const stepList = stepTable(steps);
  return [
    `**Starts a release** of revision ${code(revision)} in ${counted(steps.length, 'step')} (${STYLES[style]}). ${gating}`,
    steps.length > MOST_STEPS ? folded(`The first ${MOST_STEPS} steps`, stepList) : stepList,
    ['After the last step, all pods are replaced.', ...notes].join(' '),
  ].join('\n\n');
}

export function awaitingText(steps: number[]): string {
  if (steps.length > MOST_STEPS) return `${steps.length} steps wait for an approval.`;
  const last = steps.slice(-1).join();
  return steps.length === 1
    ? `Step ${last} waits for an approval.`
    : `Steps ${steps.slice(0, -1).join(', ')} and ${last} wait for an approval.`;
}

function stepTable(steps: PlannedStep[]): string {
  const isRouted = steps.some(({ route }) => route);
  const rows = steps.slice(0, MOST_STEPS).map((step, index) => {
    const traffic = describeRoute(step.route)
      .join('; ')
      .replace(/^traffic: /, '');
    return [String(index + 1), podsText(step), ...(isRouted ? [code(traffic)] : []), pauseText(step)];
  });
  return table(['Step', 'New pods', ...(isRouted ? ['Traffic'] : []), 'Then'], rows);
}

function podsText({ amount, pods }: PlannedStep): string {
  const written = code(String(amount));
  return pods === undefined || pods === amount ? written : `${pods} (${written})`;
}

function pauseText({ waitsFor, seconds = 0, approved }: PlannedStep): string {
  if (waitsFor === 'None') return 'goes on';
  if (waitsFor === 'Checks') return 'waits for its checks';
  if (approved) return 'goes on: approved';
  return waitsFor === 'Timer' ? `waits ${counted(seconds, 'second')}` : '**waits for an approval**';
}
