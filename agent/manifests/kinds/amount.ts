import type { Amount } from '../../release/amount.js';

/** The count, or the number before the percent sign. */
export function figureOf(amount: Amount): number {
  return typeof amount === 'number' ? amount : Number.parseInt(amount, 10);
}

export function exceedsWhole(amount: Amount | undefined): boolean {
  return typeof amount === 'string' && figureOf(amount) > 100;
}
