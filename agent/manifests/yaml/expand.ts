import { isFields, isList, mapFields } from '../data.js';
import { LIMITS } from '../limits.js';
import type { SourceText } from '../source-text.js';
import { type Outline, YamlFault } from './outline.js';

/** What aliases may still add. Files share it, or many small bombs would do the work of a large one. */
export interface AliasAllowance {
  left: number;
}

export const nestingAdvice = `nesting is deeper than ${LIMITS.depth} levels, or an alias contains itself`;

/** Turns one file's documents into plain JSON trees: every alias becomes a copy, within a budget. */
export class Expander {
  /** Values and characters left. Far above honest use of anchors, far below what a bomb needs. */
  #budget: number;

  /** What the file may cost with no alias at all. */
  #free: number;

  constructor(
    private readonly source: SourceText,
    private readonly allowance: AliasAllowance,
  ) {
    this.#free = 100 + 2 * source.text.length;
    this.#budget = 1_000_000 + 20 * source.text.length;
  }

  expand(value: unknown, outline: Outline, depth = 0): unknown {
    this.#spend(typeof value === 'string' ? value.length + 1 : 1, outline);
    if (depth > LIMITS.depth) throw new YamlFault(nestingAdvice, outline.offset);
    if (typeof value === 'number') this.#checkNumber(value, outline);
    const member = (child: unknown, key: string | number): unknown => {
      if (typeof key === 'string') this.#spend(key.length, outline);
      return this.expand(child, outline.children?.get(String(key)) ?? { offset: outline.offset }, depth + 1);
    };
    if (isList(value)) return value.map(member);
    return isFields(value) ? mapFields(value, member) : value;
  }

  #spend(cost: number, { offset }: Outline): void {
    this.#budget -= cost;
    if (this.#budget < 0) throw new YamlFault('aliases expand to far more than the size of the file', offset);
    this.#free -= cost;
    if (this.#free >= 0) return;
    this.allowance.left -= cost;
    if (this.allowance.left < 0)
      throw new YamlFault(
        `aliases add more than ${LIMITS.aliasGrowth / 1e6} MB to this file and those before it`,
        offset,
      );
  }

  #checkNumber(value: number, { offset }: Outline): void {
    if (!Number.isFinite(value))
      throw new YamlFault('JSON has no infinity or NaN; put the value in quotes', offset);
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64) {
      this.source.report('warning', offset, 'this number is too large to keep exactly, and is rounded');
    }
  }
}
