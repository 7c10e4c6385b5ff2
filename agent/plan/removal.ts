import type { ObjectChange } from './object-changes.js';

/** What becomes of an object that git no longer declares. The agent does not prune. */
export const FATE_OF_REMOVED =
  'Deleted from git only: gitweir does not prune, so these stay in the cluster until you delete them there.';

export function removedObjects(changes: ObjectChange[]): ObjectChange[] {
  return changes.filter(({ action, role }) => action === 'removed' && role === 'applied');
}
