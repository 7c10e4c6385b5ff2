import type { Ledger } from '../../schemas/types/release.js';
import type { KubeObject, StringMap } from '../kube/objects.js';
import { abort } from '../release/planner/ledger.js';
import { inheritPlacement } from '../spread/placement.js';

// Requests that people make through the cluster, as annotations. None of them can move a release forward.

/** On a Release: `REVISION TIME`. It ends the release of that revision. */
export const ABORT_REQUEST = 'gitweir.io/abort';
/** On a Release: `REVISION TIME`. It replaces that stable revision with the one before it. */
export const ROLLBACK_REQUEST = 'gitweir.io/rollback';
/** On a Release: `REVISION TIME`. It replaces every pod with one of the same revision. */
export const RESTART_REQUEST = 'gitweir.io/restart';
/** On a Release or an AgentStatus: the time since which git is not to be acted on. */
export const SUSPENDED_SINCE = 'gitweir.io/suspended';

export function requestAbout(revision: string, now: Date): string {
  return `${revision} ${now.toISOString()}`;
}

export function isSuspended(object: KubeObject | undefined): boolean {
  return object?.metadata.annotations?.[SUSPENDED_SINCE] !== undefined;
}

/** Each request is served once, so that one left on the Release does not undo a later retry. */
export function serveRequests(before: Ledger, annotations: StringMap, declaredRevision: string): Ledger {
  const served = before.requestsServed ?? [];
  const fresh = (key: string): string | undefined =>
    served.includes(annotations[key] ?? '') ? undefined : annotations[key]?.split(' ')[0];

  let ledger = before;
  if (ledger.run && ledger.run.target.id === fresh(ABORT_REQUEST))
    ledger = abort(ledger, ledger.run.target.id, 'abort --now was run');
  const rollsBack = ledger.previous !== undefined && ledger.stable?.id === fresh(ROLLBACK_REQUEST);
  if (rollsBack) ledger = rollBack(ledger, declaredRevision);

  if (fresh(RESTART_REQUEST) !== undefined)
    ledger = { ...ledger, restartedAt: annotations[RESTART_REQUEST]?.split(' ').at(-1) };

  // A rollback waits for the routes of the release that it aborted, which are pinned to the stable revision.
  const keys = rollsBack && ledger.traffic ? [ABORT_REQUEST] : [ABORT_REQUEST, ROLLBACK_REQUEST];
  const requestsServed = [...keys, RESTART_REQUEST].flatMap((key) => annotations[key] ?? []);
  return { ...ledger, requestsServed: requestsServed.length > 0 ? requestsServed : undefined };
}

function rollBack(ledger: Ledger, declaredRevision: string): Ledger {
  const { stable, previous, traffic } = ledger;
  const aborted = abort(ledger, declaredRevision, 'rollback --now was run');
  if (traffic || !stable || !previous) return aborted;
  const subsets = inheritPlacement(previous.subsets, stable.subsets);
  return { ...aborted, stable: { ...previous, subsets }, previous: undefined, outcome: 'RolledBack' };
}
