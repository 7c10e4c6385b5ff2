import type { Fields } from '../../manifests/data.js';
import { refuse } from './provider.js';

/** The backends of one rule, and how its provider writes them. */
export interface Backends {
  list: Fields[];
  weightOf: (backend: Fields) => number;
  isStable: (backend: Fields) => boolean;
  toCanary: (backend: Fields) => Fields;
  heaviest: number;
}

export function sendsToStable(backends: Pick<Backends, 'list' | 'weightOf' | 'isStable'>): boolean {
  return backends.list.some((backend) => backends.isStable(backend) && backends.weightOf(backend) > 0);
}

/** For requests that meet a match: the canary takes the stable backends' place, and the others keep theirs. */
export function swapped({ list, isStable, toCanary }: Backends): Fields[] {
  return list.map((backend) => (isStable(backend) ? toCanary(backend) : backend));
}

/** Moves exactly `percent` of each stable backend's share to the canary. Other backends keep their shares. */
export function split({ list, weightOf, isStable, toCanary, heaviest }: Backends, percent: number): Fields[] {
  if (percent === 0) return list;
  const hundredths = list.flatMap((backend) => {
    const weight = weightOf(backend);
    if (!isStable(backend) || weight === 0) return { backend, weight: weight * 100 };
    return [
      { backend, weight: weight * (100 - percent) },
      { backend: toCanary(backend), weight: weight * percent },
    ];
  });
  const weights = hundredths.map(({ weight }) => weight);
  // The user's own scale if it is fine enough, then percentages of it, then the smallest numbers.
  const divisor =
    [100, 1, weights.reduce(commonDivisor)].find((candidate) =>
      weights.every((weight) => weight % candidate === 0 && weight / candidate <= heaviest),
    ) ?? refuse(`an exact split needs weights above ${heaviest}; give the rule's backends rounder weights`);
  return hundredths.map(({ backend, weight }) => ({ ...backend, weight: weight / divisor }));
}

/** A weight that the API server would refuse counts as none. */
export function declaredWeight({ weight }: Fields, absent: number): number {
  if (weight === undefined || weight === null) return absent;
  return typeof weight === 'number' && Number.isSafeInteger(weight) ? Math.max(0, weight) : 0;
}

function commonDivisor(left: number, right: number): number {
  return right === 0 ? left : commonDivisor(right, left % right);
}
