import { sum } from '../release/amount.js';
import type { Row } from '../release/planner/table.js';

export function podsAwaited(rows: Row[], revision: string): string {
  const failure = rows.find(({ cell }) => cell.failure !== undefined)?.cell.failure;
  if (failure !== undefined) return `pods cannot be created: ${failure}`;
  const own = rows.filter(({ cell }) => cell.revision === revision);
  const available = sum(own, ({ cell, wanted }) => Math.min(cell.available, wanted));
  const short = new Set(
    own
      .filter(({ cell, wanted }) => cell.subset !== '' && cell.available < wanted)
      .map(({ cell }) => cell.subset),
  );
  const toGo = sum(rows, ({ cell, wanted }) => Math.max(0, cell.pods - wanted));
  const unavailable = sum(rows, ({ cell }) => (cell.revision === revision ? 0 : cell.pods - cell.available));
  return (
    [
      `${available} of ${sum(own, ({ wanted }) => wanted)} pods of ${revision} available`,
      ...(short.size > 0 ? [`short in ${[...short].join(' and ')}`] : []),
      ...(toGo > 0 ? [`${toGo} to remove`] : []),
      ...(unavailable > 0 ? [`${unavailable} of other revisions unavailable`] : []),
    ].join(', ') + nodesAwaited(rows)
  );
}

function nodesAwaited(rows: Row[]): string {
  const stuck = rows.filter(({ cell }) => cell.size > 0 && cell.unschedulable?.length);
  const reason = stuck[0]?.cell.unschedulable?.[0]?.reason;
  if (reason === undefined) return '';
  const subsets = [...new Set(stuck.map(({ cell }) => cell.subset))].filter((name) => name !== '');
  const where = subsets.length > 0 ? ` in ${subsets.join(' and ')}` : '';
  return `; no node for ${sum(stuck, ({ cell }) => cell.unschedulable?.length ?? 0)}${where}: ${reason}`;
}
