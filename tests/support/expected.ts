// The arithmetic of the promises, written apart from the agent's so that one mistake cannot hide in both.

const isPercent = (amount) => typeof amount === 'string';
const scaled = (amount, total, round) =>
  isPercent(amount) ? round((parseInt(amount) * total) / 100) : amount;

export const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);

/** Pods by subset name, leaving out empty subsets. The empty name stands for no subset. */
export function expectedShares(subsets, replicas) {
  const shares = {};
  for (let pod = 0; pod < replicas; pod += 1) {
    const hasRoom = ({ name, maxReplicas = Infinity }) =>
      (shares[name] ?? 0) < scaled(maxReplicas, replicas, Math.ceil);
    const name = subsets.find(hasRoom)?.name ?? '';
    shares[name] = (shares[name] ?? 0) + 1;
  }
  return shares;
}

/** New pods once the steps with these `replicas` values have been reached. */
export function expectedNewPods(amounts, replicas, style = 'Partition') {
  const pods = amounts.map((amount) => {
    const most =
      style === 'Partition' && isPercent(amount) && amount !== '100%' && replicas > 1
        ? replicas - 1
        : replicas;
    return Math.min(most, scaled(amount, replicas, Math.ceil));
  });
  return Math.max(0, ...pods);
}

export function expectedBudget({ maxSurge, maxUnavailable, roundUpWithoutSurge }, replicas) {
  const surge = scaled(maxSurge, replicas, Math.ceil);
  const unavailable = scaled(
    maxUnavailable,
    replicas,
    roundUpWithoutSurge && surge === 0 ? Math.ceil : Math.floor,
  );
  return { surge, unavailable: surge + unavailable === 0 ? 1 : unavailable };
}

export function countBy(items, keyOf) {
  const counts = {};
  for (const item of items) counts[keyOf(item)] = (counts[keyOf(item)] ?? 0) + 1;
  return counts;
}

export function podsOverQuota(counts, shares) {
  return total(Object.entries(counts).map(([name, pods]) => Math.max(0, pods - (shares[name] ?? 0))));
}
