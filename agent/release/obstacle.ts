/** Something other than its own pods and gates that keeps a release from moving. */
export interface Obstacle {
  reason:
    | 'GitUnread'
    | 'Frozen'
    | 'Undeclared'
    | 'Suspended'
    | 'Rejected'
    | 'PausedElsewhere'
    | 'KruiseIsLive'
    | 'GuardsMissing'
    | 'CannotRoute'
    | 'Verifying'
    | 'Unverified'
    | 'RolloutPaused';
  message: string;
}

/** Git says nothing usable about the workload. That holds a release, and does no harm at rest. */
export function isSilence({ reason }: Obstacle): boolean {
  return reason === 'GitUnread' || reason === 'Frozen' || reason === 'Undeclared';
}

/** It may end without any change that the agent watches. */
export function needsPolling({ reason }: Obstacle): boolean {
  return reason === 'Rejected' || reason === 'CannotRoute';
}
