import { effectText } from '../forge/plans/effect-text.js';
import type { Effect } from '../plan/effects.js';

/** The first paragraph of what a pull request's plan would say, without its Markdown. */
export function effectLines(effects: Effect[]): string[] {
  return effects.map((effect) => (effectText(effect).split('\n\n')[0] ?? '').replace(/\*\*|`/g, ''));
}
