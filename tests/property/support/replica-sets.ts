import { total } from '../../support/expected.js';

/** ReplicaSets and their pods, with a status that lags as the real controller's does. */
export class ReplicaSets {
  sets = [];

  constructor(minReadySeconds) {
    this.minReadySeconds = minReadySeconds;
  }

  pods() {
    return this.sets.flatMap((set) => set.pods.map((pod) => ({ set, pod })));
  }

  /** What the planner gets to see. */
  cells() {
    return this.sets.map(({ key, name, size, generation, status: { observedGeneration, ...counts } }) => ({
      ...key,
      ...counts,
      name,
      hash: key.revision,
      size,
      observed: observedGeneration === generation,
    }));
  }

  resize({ cell: { name, revision, subset, placement, extra }, size }) {
    const set = this.sets.find((candidate) => candidate.name === name);
    if (set) {
      Object.assign(set, { size, generation: set.generation + 1 });
      return;
    }
    const status = { observedGeneration: 0, pods: 0, ready: 0, available: 0 };
    this.sets.push({
      name: `set-${this.sets.length}`,
      key: { revision, subset, placement, extra },
      size,
      generation: 1,
      pods: [],
      status,
    });
  }

  /** One sync. Like the real one, it reports the new generation with the pods as they were before it acted. */
  sync(set) {
    set.status.observedGeneration = set.generation;
    this.report(set);
    set.pods = survivors(set);
    while (set.pods.length < set.size) set.pods.push({ ready: false, available: false });
  }

  report(set) {
    for (const pod of set.pods) pod.reported = pod.available;
    set.status.pods = set.pods.length;
    set.status.ready = set.pods.filter(({ ready }) => ready).length;
    set.status.available = set.pods.filter(({ available }) => available).length;
  }

  start({ set, pod }) {
    if (set.key.revision === 'broken') return;
    pod.available = pod.ready || !this.minReadySeconds;
    pod.ready = true;
    // Until it is reported, a pod within minReadySeconds looks unready, and no planner could allow for it.
    if (!pod.available) this.report(set);
  }

  // No planner can allow for a loss that it has not been told of, so these two are reported at once.
  fail({ set, pod }) {
    Object.assign(pod, { ready: false, available: false });
    this.report(set);
  }

  delete({ set, pod }) {
    set.pods = set.pods.filter((other) => other !== pod);
    this.report(set);
  }

  /** One entry for each pod that exists or has been ordered. */
  committed() {
    return this.sets.flatMap(({ key, size, pods }) => Array(Math.max(size, pods.length)).fill(key));
  }

  /** Of the pods reported available, those that are left once every ReplicaSet has shrunk to its size. */
  staysAvailable(counts = () => true) {
    return total(
      this.sets
        .filter(({ key }) => counts(key))
        .map((set) => survivors(set).filter(({ available, reported }) => available && reported).length),
    );
  }
}

/** Unready pods go first. Among ready ones Kubernetes gives no promise, so the available ones do. */
function survivors({ pods, size }) {
  const rank = ({ ready, available, reported }) => (!ready ? 3 : !available ? 0 : reported ? 1 : 2);
  return pods.toSorted((left, right) => rank(left) - rank(right)).slice(0, size);
}
