import type { Check, CheckResult, Ledger, Policy, Run } from '../../schemas/types/release.js';
import { digest, sameData } from '../manifests/digest.js';
import { abort } from '../release/planner/ledger.js';
import { stepOf, timeText } from '../release/planner/stage.js';

/** What Prometheus answered: the value of each series, and why that may not be the whole truth. */
export interface Answer {
  values: number[];
  gap?: string;
}

export interface Reading extends Answer {
  /** From `occasionOf`. A reading counts for no other check and no other pause. */
  occasion: string;
  askedAt: number;
}

/** How late a reading may be before the one before it no longer counts. */
const SLACK_MS = 15_000;

/** `automaticSteps` counts the steps that git has now, and a release keeps those that it started with. */
export function policyFor({ run, gate }: Ledger, policy: Policy | undefined): Policy | undefined {
  const isSameStep = (step: number): boolean =>
    sameData(run?.gate?.steps.slice(0, step), gate?.steps.slice(0, step));
  return policy && { ...policy, automaticSteps: policy.automaticSteps.filter(isSameStep) };
}

export function occasionOf(run: Run, check: Check): string {
  return digest([run.target.id, run.step, run.pausedAt, fingerprintOf(check), check.name]);
}

/** Checks are read from when a step's pods are in place until the step is left, one interval apart. */
export function nextReadingAt(run: Run, check: Check): number {
  if (run.pausedAt === undefined || stepOf(run)?.pause === 'None') return Infinity;
  return Date.parse(resultOf(run, check)?.readAt ?? run.pausedAt) + check.intervalSeconds * 1000;
}

/** Counts the readings that are new, and aborts the release if a check has failed too often. */
export function weighReadings(ledger: Ledger, policy: Policy | undefined, readings: Reading[]): Ledger {
  const { run } = ledger;
  if (!run) return ledger;
  const results: CheckResult[] = [];
  for (const check of policy?.checks ?? []) {
    const before = resultOf(run, check);
    const reading = readings.find(({ occasion }) => occasion === occasionOf(run, check));
    const result =
      reading && timeText(reading.askedAt) !== before?.readAt ? counted(check, before, reading) : before;
    if (!result) continue;
    if (result.failures > check.failureLimit) {
      return abort(ledger, run.target.id, `check ${check.name} failed at step ${run.step}: ${result.detail}`);
    }
    results.push(result);
  }
  return { ...ledger, run: { ...run, checks: results.length > 0 ? results : undefined } };
}

export function checksPass(run: Run, policy: Policy | undefined, now: number): boolean {
  return (policy?.checks ?? []).every((check) => {
    const result = resultOf(run, check);
    return result !== undefined && result.passes >= check.successes && isFresh(check, result, now);
  });
}

function counted(check: Check, before: CheckResult | undefined, reading: Reading): CheckResult {
  const [outcome, detail] = judge(check, reading);
  const streak = before && isFresh(check, before, reading.askedAt) ? before.passes : 0;
  return {
    name: check.name,
    fingerprint: fingerprintOf(check),
    outcome,
    detail,
    readAt: timeText(reading.askedAt),
    passes: outcome === 'Passed' ? streak + 1 : 0,
    failures: (before?.failures ?? 0) + (outcome === 'Failed' ? 1 : 0),
  };
}

/** One bad series fails a reading even when others are missing. Nothing that is missing passes one. */
function judge(
  { min = -Infinity, max = Infinity }: Check,
  { values, gap }: Answer,
): [CheckResult['outcome'], string] {
  const text = (value: number): string => String(Number(value.toPrecision(6)));
  const bad = values.find((value) => value < min || value > max);
  if (bad !== undefined) return ['Failed', `${text(bad)} is ${bad > max ? `above ${max}` : `below ${min}`}`];
  if (gap !== undefined) return ['NoData', gap];
  if (values.length === 0) return ['NoData', 'the query gives no series'];
  if (values.some(Number.isNaN)) return ['NoData', 'the query gives NaN'];
  return ['Passed', values.length > 1 ? `${values.length} series` : values.map(text).join()];
}

function isFresh({ intervalSeconds }: Check, { readAt }: CheckResult, now: number): boolean {
  return now <= Date.parse(readAt) + intervalSeconds * 1000 + SLACK_MS;
}

function resultOf({ checks }: Run, check: Check): CheckResult | undefined {
  return checks?.find(({ name, fingerprint }) => name === check.name && fingerprint === fingerprintOf(check));
}

function fingerprintOf({ query, min, max }: Check): string {
  return digest({ query, min, max });
}
