import cron from 'node-cron';
import type { Period, Policy } from '../../schemas/types/release.js';
import { toSeconds } from '../report/conditions.js';

/** Why no release may move now, and when to ask again. */
export interface Closure {
  cause: string;
  until: number;
}

/** It holds until `until` at least. */
export type Verdict = Closure | { cause?: undefined; until: number };

const MINUTE = 60_000;
/** Every time zone is a whole number of these from UTC, so hour and day are the same throughout one. */
const QUARTER = 15 * MINUTE;
const HORIZON = 8 * 24 * 60 * MINUTE;

/** From the clock alone: no tick has to fire, so none can be missed. */
export function verdictAt({ windows, freezes }: Pick<Policy, 'windows' | 'freezes'>, now: number): Verdict {
  const frozenUntil = Math.max(...freezes.map((period) => endOfCurrent(period, now)));
  if (frozenUntil > now)
    return { cause: `a freeze lasts until ${toSeconds(frozenUntil)}`, until: frozenUntil };

  const nextStart = (periods: Period[]): number =>
    Math.min(...periods.map((period) => startOf(period, now + 1, now + HORIZON, 'first') ?? Infinity));
  const openUntil =
    windows.length === 0 ? Infinity : Math.max(...windows.map((period) => endOfCurrent(period, now)));
  if (openUntil > now) return { until: Math.min(openUntil, nextStart(freezes), now + HORIZON) };
  const opensAt = nextStart(windows);
  if (opensAt === Infinity)
    return { cause: 'no release window opens within a week', until: now + HORIZON / 8 };
  return { cause: `the next release window opens at ${toSeconds(opensAt)}`, until: opensAt };
}

export function cronFault(expression: string): string | undefined {
  const fields = expression.trim().split(/\s+/);
  if (fields.length !== 5 || !cron.validate(expression))
    return 'must be five valid fields: minute, hour, day of month, month and day of week';
  const [, , dayOfMonth = '', , dayOfWeek = ''] = fields;
  const isOpen = (field: string): boolean => field === '*' || field === '?';
  // Cron programs disagree on whether both must match or only one.
  return isOpen(dayOfMonth) || isOpen(dayOfWeek)
    ? undefined
    : 'may name days of the month or days of the week, but not both';
}

export function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

function endOfCurrent(period: Period, now: number): number {
  const length = period.minutes * MINUTE;
  return (startOf(period, now - length + 1, now, 'last') ?? -Infinity) + length;
}

/** node-cron only says whether a minute matches, so this looks at quarters of an hour first, and then at minutes. */
function startOf(
  { cron: expression, timeZone }: Period,
  from: number,
  to: number,
  which: 'first' | 'last',
): number | undefined {
  const taskFor = (text: string): ReturnType<typeof cron.createTask> =>
    cron.createTask(text, () => undefined, { timezone: timeZone });
  const [exact, anyMinute] = [taskFor(expression), taskFor(expression.trim().replace(/^\S+/, '*'))];
  const times = (start: number, end: number, unit: number): number[] => {
    const all = Array.from(
      { length: Math.floor(end / unit) - Math.floor(start / unit) + 1 },
      (_, index) => (Math.floor(start / unit) + index) * unit,
    );
    return which === 'first' ? all : all.reverse();
  };
  try {
    for (const quarter of times(from, to, QUARTER)) {
      if (!anyMinute.match(new Date(quarter))) continue;
      const start = times(quarter, quarter + QUARTER - 1, MINUTE).find(
        (time) => time >= from && time <= to && exact.match(new Date(time)),
      );
      if (start !== undefined) return start;
    }
    return undefined;
  } finally {
    // Until then a task stays in node-cron's global registry.
    for (const task of [exact, anyMinute]) void task.destroy();
  }
}
