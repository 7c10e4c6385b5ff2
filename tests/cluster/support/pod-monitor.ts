import { countBy, expectedBudget, expectedShares, podsOverQuota } from '../../support/expected.js';

/** What a pod runs: its image's tag, and its CPU limit if it has one. */
export function versionOf({ spec: { containers } }) {
  const cpu = containers[0].resources?.limits?.cpu;
  return containers[0].image.split(':')[1] + (cpu ? `/${cpu}` : '');
}

/** Read from the affinity that binds the pod, and not from any mark of the agent's. */
export function subsetOf({ spec }) {
  const terms =
    spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return terms?.[0].matchExpressions.find(({ key }) => key === 'biz.type')?.values[0] ?? '';
}

export const isReady = (pod) =>
  pod.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;

/**
 * Checks promises 1 to 3 at every pod event in a namespace. A test says what is allowed before it makes a
 * change. While a change of size or spread is under way, the terms before it and after it both count.
 */
export class PodMonitor {
  violations = [];
  /** Every pod ever seen, in order of birth. */
  born = [];
  #pods = new Map();
  #terms = [];
  #allowed = {};
  #excused = new Set();
  /** A Deployment that is not held keeps its own budget, and counts it less strictly. */
  #plain = new Set();

  /** `terms` is `{ replicas, subsets, maxSurge, maxUnavailable, extraPods }`. */
  expectTerms(terms) {
    this.#terms.push({ ...this.#terms.at(-1), ...terms });
  }

  /** The latest terms have been reached, so the earlier ones no longer count. */
  settle() {
    this.#terms = this.#terms.slice(-1);
  }

  /** The most pods of a version that git lets run. A version that was never named may have none. */
  allow(version, pods = Infinity) {
    this.#allowed[version] = pods;
  }

  /** The test itself is about to take this pod away. */
  excuse(pod) {
    this.#excused.add(pod.metadata.uid);
  }

  pods() {
    return [...this.#pods.values()].filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  onDeployment({ metadata: { name, labels } }) {
    if (labels?.['gitweir.io/held'] === 'true') this.#plain.delete(name);
    else this.#plain.add(name);
  }

  #isPlain({ metadata }) {
    return this.#plain.has(metadata.name.split('-')[0]);
  }

  onEvent(type, pod) {
    const { uid, deletionTimestamp } = pod.metadata;
    const known = this.#pods.get(uid);
    if (type === 'DELETED') this.#pods.delete(uid);
    else this.#pods.set(uid, pod);

    if (!known) {
      this.born.push(pod);
      this.#check(pod, (terms) => this.#faultOfBirth(pod, terms));
    } else if (
      !known.metadata.deletionTimestamp &&
      (deletionTimestamp || type === 'DELETED') &&
      isReady(known)
    ) {
      if (!this.#excused.has(uid) && !this.#isPlain(pod))
        this.#check(pod, (terms) => this.#faultOfRemoval(terms));
    }
  }

  #check(pod, faultUnder) {
    const faults = this.#terms.map(faultUnder);
    if (faults.length > 0 && faults.every(Boolean))
      this.violations.push(`${faults.at(-1)} (at ${pod.metadata.name})`);
  }

  #faultOfBirth(pod, terms) {
    const { replicas, subsets = [], extraPods = 0 } = terms;
    const surge = expectedBudget(terms, replicas).surge + extraPods;
    const pods = this.pods();
    const version = versionOf(pod);
    const ofVersion = countBy(pods, versionOf)[version];
    if (ofVersion > (this.#allowed[version] ?? 0)) return `Gated: ${ofVersion} pods of ${version}`;
    if (this.#isPlain(pod)) return undefined;
    if (pods.length > replicas + surge) return `Available: ${pods.length} pods for ${replicas} replicas`;

    const shares = expectedShares(subsets, replicas);
    const counts = countBy(pods, subsetOf);
    const subset = subsetOf(pod);
    if (!(subset in shares)) return `Exact: born into "${subset}", which has no share`;
    const overQuota = counts[subset] > shares[subset] && podsOverQuota(counts, shares) > surge;
    return overQuota ? `Exact: ${JSON.stringify(counts)}` : undefined;
  }

  #faultOfRemoval(terms) {
    const ready = this.pods().filter(isReady).length;
    const fewest = terms.replicas - expectedBudget(terms, terms.replicas).unavailable;
    return ready < fewest ? `Available: ${ready} ready pods, of at least ${fewest}` : undefined;
  }
}
