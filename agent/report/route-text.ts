import type { Route } from '../../schemas/types/release.js';

export function describeRoute({ weight, matches = [] }: Route): string {
  if (matches.length === 0) return `${weight ?? 0}%`;
  return weight ? `matches + ${weight}%` : 'matches';
}
