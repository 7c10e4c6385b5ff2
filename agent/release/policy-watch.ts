import type { Policy, Release } from '../../schemas/types/release.js';
import { type Answer, nextReadingAt, occasionOf, type Reading } from '../gates/checks.js';
import type { Prometheus } from '../gates/prometheus.js';
import { fillIn, type Variables } from '../gates/query.js';
import { type Closure, type Verdict, verdictAt } from '../gates/windows.js';
import { digest } from '../manifests/digest.js';
import type { Decision } from './decide.js';
import { variablesOf } from './query-variables.js';

/** A verdict takes up to a second to work out, and many workloads share their periods. */
const calendars = new Map<string, { from: number; verdict: Verdict }>();

/** Reads one workload's metrics and calendar. No round waits for Prometheus: an answer asks for the next one. */
export class PolicyWatch {
  readonly #prometheus: Prometheus | undefined;
  readonly #onReading: () => void;
  /** The latest, by occasion. */
  readonly #readings = new Map<string, Reading>();
  readonly #asking = new Set<string>();

  constructor(prometheus: Prometheus | undefined, onReading: () => void) {
    this.#prometheus = prometheus;
    this.#onReading = onReading;
  }

  get readings(): Reading[] {
    return [...this.#readings.values()];
  }

  closure(policy: Policy | undefined, now: number): Closure | undefined {
    if (!policy) return undefined;
    const periods = digest([policy.windows, policy.freezes]);
    for (const [key, { from, verdict }] of calendars)
      if (now < from || now >= verdict.until) calendars.delete(key);
    const { verdict, from } = calendars.get(periods) ?? { from: now, verdict: verdictAt(policy, now) };
    calendars.set(periods, { from, verdict });
    return verdict.cause === undefined ? undefined : verdict;
  }

  /** Starts the readings that are due, and says when the next one is. */
  measure(
    { metadata }: Release,
    {
      plan: {
        ledger: { run, stable },
      },
      cells,
      policy,
    }: Decision,
  ): number {
    const checks = (policy?.checks ?? []).flatMap((check) =>
      run ? { check, occasion: occasionOf(run, check), at: nextReadingAt(run, check) } : [],
    );
    for (const occasion of this.#readings.keys())
      if (!checks.some((each) => each.occasion === occasion)) this.#readings.delete(occasion);

    const askedAt = Date.now();
    const isUncounted = (occasion: string, at: number): boolean =>
      (this.#readings.get(occasion)?.askedAt ?? 0) >= at;
    const due = checks.filter(
      ({ occasion, at }) => at <= askedAt && !this.#asking.has(occasion) && !isUncounted(occasion, at),
    );
    for (const { check, occasion } of due) {
      this.#asking.add(occasion);
      void this.#ask(check.query, variablesOf(metadata, run?.target.id ?? '', stable?.id ?? '', cells)).then(
        (answer) => {
          this.#asking.delete(occasion);
          this.#readings.set(occasion, { ...answer, occasion, askedAt });
          this.#onReading();
        },
      );
    }
    return Math.min(...checks.map(({ at }) => at).filter((at) => at > askedAt));
  }

  async #ask(template: string, variables: Variables): Promise<Answer> {
    const query = fillIn(template, variables);
    if (typeof query !== 'string')
      return {
        values: [],
        gap: `$${query.missing} has no value: there are no such pods, or their names do not tell them apart`,
      };
    return this.#prometheus?.ask(query) ?? { values: [], gap: 'the agent runs without --prometheus-url' };
  }
}
