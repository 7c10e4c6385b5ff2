import type { Condition } from '../../schemas/types/release.js';

const LONGEST_MESSAGE = 1000;

export interface Verdict {
  /** The one condition that is true. */
  type: Condition['type'];
  reason: string;
  message: string;
}

/** The three conditions that kstatus reads. A condition that did not flip keeps its time. */
export function conditionsFor(
  verdict: Verdict,
  previous: Condition[],
  generation: number | undefined,
  now: number,
): Condition[] {
  return (['Ready', 'Reconciling', 'Stalled'] as const).map((type) => {
    const status = type === verdict.type ? 'True' : 'False';
    const unchanged = previous.find((condition) => condition.type === type && condition.status === status);
    return {
      type,
      status,
      reason: verdict.reason,
      message: type === 'Ready' || status === 'True' ? shorten(verdict.message) : '',
      observedGeneration: generation,
      lastTransitionTime: unchanged?.lastTransitionTime ?? toSeconds(now),
    };
  });
}

export function shorten(message: string): string {
  return message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE - 1)}…` : message;
}

export function toSeconds(milliseconds: number): string {
  return new Date(milliseconds).toISOString().replace(/\.\d+Z$/, 'Z');
}
