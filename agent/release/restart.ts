import type { Ledger } from '../../schemas/types/release.js';
import { type Cell, footprint } from './planner/cell.js';

/** Marks the cells whose pods a restart has yet to replace, and ends the restart once they have none. */
export function followRestart<T extends Cell>(
  ledger: Ledger,
  cells: T[],
  replicas: number,
): { ledger: Ledger; cells: T[] } {
  const { restartedAt } = ledger;
  if (restartedAt === undefined) return { ledger, cells };
  const marked = cells.map((cell) => (cell.restartedAt === restartedAt ? cell : { ...cell, outdated: true }));
  const isDone =
    marked.every((cell) => !cell.outdated || (footprint(cell) === 0 && cell.observed)) &&
    // Under Recreate all pods go before the first comes.
    (replicas === 0 || marked.some(({ size }) => size > 0));
  return isDone ? { ledger: { ...ledger, restartedAt: undefined }, cells } : { ledger, cells: marked };
}
