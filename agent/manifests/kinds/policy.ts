import type { CheckSpec, PeriodSpec } from '../../../schemas/types/release-policy.js';
import type { Check, Gate, Period, Policy } from '../../../schemas/types/release.js';
import { queryFault } from '../../gates/query.js';
import { cronFault, isTimeZone } from '../../gates/windows.js';
import { checkSchema } from '../check-schema.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';
import { checkUnique } from './pod-template.js';

const UNIT_MINUTES: Record<string, number> = { m: 1, h: 60, d: 24 * 60 };
const LONGEST_PERIOD_DAYS = 62;

export function readPolicy(manifest: Manifest): Policy | undefined {
  const policy = checkSchema('release-policy.json', manifest);
  if (policy === undefined) return undefined;
  const { checks = [], automaticSteps = [], windows = [], freezes = [], gateRollbacks } = policy.spec;
  const place = manifest.place.at('spec');
  checkUnique(checks, ['name'], place.at('checks'));
  if (automaticSteps.length > 0 && checks.length === 0)
    place.at('automaticSteps').error('needs checks, or nothing would guard these steps');
  return {
    checks: checks.map((check, index) => readCheck(check, place.at('checks', index))),
    automaticSteps,
    windows: windows.map((period, index) => readPeriod(period, place.at('windows', index))),
    freezes: freezes.map((period, index) => readPeriod(period, place.at('freezes', index))),
    gateRollbacks,
  };
}

/** `gate` is absent for a Rollout that is disabled or invalid, too. */
export function checkPolicyFits(
  policy: Policy,
  gate: Gate | undefined,
  mayHaveRollout: boolean,
  place: Place,
): void {
  if (!gate) {
    if (mayHaveRollout) place.warn('has no enabled Rollout to guard');
    else place.error('needs a Rollout for its workload; one step of 100% will do for windows and freezes');
    return;
  }
  if (policy.checks.length > 0 && gate.steps.every(({ pause }) => pause === 'None')) {
    place.at('spec', 'checks').error(`would never be read: no step of Rollout ${gate.name} pauses`);
  }
  policy.automaticSteps.forEach((step, index) => {
    if (gate.steps[step - 1]?.pause === 'Approval') return;
    place
      .at('spec', 'automaticSteps', index)
      .error(`must be a step of Rollout ${gate.name} that waits for an approval`);
  });
}

function readCheck(check: CheckSpec, place: Place): Check {
  const { min, max, query } = check;
  if (min === undefined && max === undefined) place.error('needs min or max');
  if (min !== undefined && max !== undefined && min > max) place.at('min').error('may not be above max');
  const fault = queryFault(query);
  if (fault !== undefined) place.at('query').error(fault);
  return { intervalSeconds: 60, successes: 3, failureLimit: 0, ...check };
}

function readPeriod({ cron, duration, timeZone = 'UTC' }: PeriodSpec, place: Place): Period {
  const fault = cronFault(cron);
  if (fault !== undefined) place.at('cron').error(fault);
  if (!isTimeZone(timeZone)) place.at('timeZone').error('must be a time zone such as Europe/Berlin');
  const [, amount, unit = ''] = /^(\d+)([mhd])$/.exec(duration) ?? [];
  const minutes = Number(amount) * (UNIT_MINUTES[unit] ?? NaN);
  if (!(minutes >= 1 && minutes <= LONGEST_PERIOD_DAYS * 24 * 60)) {
    place
      .at('duration')
      .error(`must be from 1m to ${LONGEST_PERIOD_DAYS}d, in one unit, as in 90m, 8h or 14d`);
  }
  return { cron, minutes, timeZone };
}
