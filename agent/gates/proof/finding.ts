import type { Proof } from '../../../schemas/types/release.js';

export interface Proven {
  proof: Proof;
  /** When it was merged or signed, in milliseconds since the epoch. */
  at: number;
  /** Of gates: it covers all but `strategy.paused`. */
  leavesPauseOut?: boolean;
}

export interface Refused {
  refusal: string;
  /** A forge may learn of a merge a moment after the branch shows it. */
  mayBeEarly?: boolean;
}

/** `failure`: the forge or git could not be asked. */
export type Finding = Proven | Refused | { failure: string };

export function short(commit: string): string {
  return commit.slice(0, 7);
}
