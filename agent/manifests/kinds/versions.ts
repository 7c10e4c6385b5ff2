import { valueAt } from '../data.js';
import type { Place } from '../place.js';

/** Fields that only the other API version has, each with what to write in this one. */
export type Misplaced = Record<string, string>;

/** One schema serves both versions of a kind, so that a field of the other version gets advice. */
export function refuseMisplaced(value: unknown, misplaced: Misplaced | undefined, place: Place): void {
  for (const [field, advice] of Object.entries(misplaced ?? {})) {
    if (valueAt(value, field) !== undefined)
      place.at(field).error(`does not exist in this API version; ${advice}`);
  }
}
