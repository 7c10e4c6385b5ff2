import { createHash } from 'node:crypto';

/** JSON with sorted keys and without null members, so that equal data gives equal text. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map((item) => canonicalJson(item ?? null)).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  const members = Object.entries(value as Record<string, unknown>)
    .filter(([, member]) => member !== null && member !== undefined)
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .map(([key, member]) => `${JSON.stringify(key)}:${canonicalJson(member)}`);
  return `{${members.join(',')}}`;
}

/** Whether both have the same canonical JSON. */
export function sameData(left: unknown, right: unknown): boolean {
  if (!isContainer(left) || !isContainer(right))
    return (left ?? null) === (right ?? null) || Object.is(left, right);
  if (left === right) return true;
  if (Array.isArray(left) !== Array.isArray(right) || lengthOf(left) !== lengthOf(right)) return false;
  const agree = (key: string): boolean => sameData(ownValue(left, key), ownValue(right, key));
  return (
    Object.keys(left).every(agree) &&
    Object.keys(right).every((key) => Object.hasOwn(left, key) || agree(key))
  );
}

export function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

function lengthOf(container: object): number {
  return Array.isArray(container) ? container.length : 0;
}

function ownValue(container: Record<string, unknown>, key: string): unknown {
  return Object.hasOwn(container, key) ? container[key] : undefined;
}

/** Revisions and cell names are built on this, so its output must never change. */
export function digest(value: unknown, length = 10): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, length);
}
