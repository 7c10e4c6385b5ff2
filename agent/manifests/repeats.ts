import { folderOf } from './manifest-path.js';
import type { Place } from './place.js';

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group === undefined) groups.set(keyOf(item), [item]);
    else group.push(item);
  }
  return groups;
}

/** Reports every item whose key an earlier one has. Nobody knows which is meant, so both folders get an error. */
export function refuseRepeats<Item extends { place: Place }>(
  items: Item[],
  keyOf: (item: Item) => string,
  describe: (other: Item) => string,
): void {
  for (const [first, ...others] of groupBy(items, keyOf).values()) {
    for (const other of others) other.place.error(describe(first));
    const distant = others.find(
      ({ place }) => folderOf(place.source.file) !== folderOf(first.place.source.file),
    );
    if (distant !== undefined) first.place.error(describe(distant));
  }
}
