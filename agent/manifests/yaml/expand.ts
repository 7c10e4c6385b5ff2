import { isFields, isList, mapFields } from '../data.js';
import type { SourceText } from '../source-text.js';
import { type Outline, YamlFault } from './outline.js';

const maxDepth = 100;

/** Turns one file's documents into plain JSON trees: every alias becomes a copy, within a budget. */
export class Expander {
  /** Values and characters left. Far above honest use of anchors, far below what a bomb needs. */
  #budget: number;

  constructor(private readonly source: SourceText) {
    this.#budget = 1_000_000 + 20 * source.text.length;
  }

  expand(value: unknown, outline: Outline, depth = 0): unknown {
    this.#spend(typeof value === 'string' ? value.length + 1 : 1, outline);
    if (depth > maxDepth) {
      throw new YamlFault(
        `nesting is deeper than ${maxDepth} levels, or an alias contains itself`,
        outline.offset,
      );
    }
    if (typeof value === 'number') this.#checkNumber(value, outline);
    const member = (child: unknown, key: string | number): unknown => {
      this.#spend(String(key).length, outline);
      return this.expand(child, outline.children?.get(String(key)) ?? { offset: outline.offset }, depth + 1);
    };
    if (isList(value)) return value.map(member);
    return isFields(value) ? mapFields(value, member) : value;
  }

  #spend(cost: number, { offset }: Outline): void {
    this.#budget -= cost;
    if (this.#budget < 0) throw new YamlFault('aliases expand to far more than the size of the file', offset);
  }

  #checkNumber(value: number, { offset }: Outline): void {
    if (!Number.isFinite(value))
      throw new YamlFault('JSON has no infinity or NaN; put the value in quotes', offset);
    if (Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64) {
      this.source.report('warning', offset, 'this number is too large to keep exactly, and is rounded');
    }
  }
}
