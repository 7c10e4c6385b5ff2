/** Something other than its own pods and gates that keeps a release from moving. */
export interface Obstacle {
  reason:
    | 'GitUnread'
    | 'Frozen'
    | 'Undeclared'
    | 'Rejected'
    | 'PausedElsewhere'
    | 'GuardsMissing'
    | 'RolloutPaused';
  message: string;
}

/** Git says nothing usable about the workload. That holds a release, and does no harm at rest. */
export function isSilence({ reason }: Obstacle): boolean {
  return reason === 'GitUnread' || reason === 'Frozen' || reason === 'Undeclared';
}
