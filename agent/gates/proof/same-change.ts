import { isContainer, sameData } from '../../manifests/digest.js';

/** Whether making the change from `base` to `head` on `before`, field by field, gives `after`. */
export function isSameChange(base: unknown, head: unknown, before: unknown, after: unknown): boolean {
  if (sameData(base, head)) return sameData(before, after);
  if (sameData(base, before) || sameData(head, before)) return sameData(head, after);

  const all = [base, head, before, after];
  if (!all.every(isContainer)) return false;
  // Items can be told apart only by position, so a list that grew or shrank on both sides is a conflict.
  if (new Set(all.map((value) => (Array.isArray(value) ? value.length : -1))).size > 1) return false;
  return [...new Set(all.flatMap((value) => Object.keys(value)))].every((field) =>
    isSameChange(all[0]?.[field], all[1]?.[field], all[2]?.[field], all[3]?.[field]),
  );
}
