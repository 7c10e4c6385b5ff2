/** A count, or a percentage such as `25%`. */
export type Amount = number | string;

export function countOf(amount: Amount, total: number, round: (value: number) => number): number {
  // Multiplying first keeps 7% of 100 at exactly 7.
  return typeof amount === 'number' ? amount : round((Number.parseInt(amount, 10) * total) / 100);
}

export function sum<T>(items: Iterable<T>, count: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += count(item);
  return total;
}
