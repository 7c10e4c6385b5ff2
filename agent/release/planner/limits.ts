import type { Budget } from '../../../schemas/types/release.js';
import { countOf } from '../amount.js';

/** A budget in pods, for the live replica count. */
export interface Limits {
  surge: number;
  maxPods: number;
  minAvailable: number;
}

export function limitsOf(budget: Budget, replicas: number): Limits {
  const surge = countOf(budget.maxSurge, replicas, Math.ceil);
  const round = budget.roundUpWithoutSurge === true && surge === 0 ? Math.ceil : Math.floor;
  // As in Kubernetes, a budget that rounds to nothing still lets one pod go.
  const unavailable = Math.max(countOf(budget.maxUnavailable, replicas, round), surge === 0 ? 1 : 0);
  return { surge, maxPods: replicas + surge, minAvailable: Math.max(0, replicas - unavailable) };
}
