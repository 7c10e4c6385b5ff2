import type { Ledger } from '../../schemas/types/release.js';
import { type Cell, footprint } from './planner/cell.js';

/** Marks the cells whose pods a restart has yet to replace, and ends the restart once they have none. */
export function followRestart<T extends Cell>(ledger: Ledger, cells: T[]): { ledger: Ledger; cells: T[] } {
  const { restartedAt } = ledger;
  if (restartedAt === undefined) return { ledger, cells };
  const marked = cells.map((cell) => (cell.restartedAt === restartedAt ? cell : { ...cell, outdated: true }));
  const isDone = !marked.some((cell) => cell.outdated && (footprint(cell) > 0 || !cell.observed));
  // An outdated cell is never grown, so nothing is lost by forgetting which were.
  return isDone ? { ledger: { ...ledger, restartedAt: undefined }, cells } : { ledger, cells: marked };
}
