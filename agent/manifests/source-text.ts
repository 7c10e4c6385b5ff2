import type { Origin, Problem } from './declaration.js';

/** The text of one file, and what has been found wrong with it. */
export class SourceText {
  readonly problems: Problem[] = [];
  #lineStarts: number[] | undefined;

  constructor(
    readonly file: string,
    readonly text: string,
    /** For generated text: where the value at an offset was written. */
    readonly origins?: Map<number, Origin>,
  ) {}

  get hasErrors(): boolean {
    return this.problems.some(({ severity }) => severity === 'error');
  }

  originAt(offset: number): Origin {
    if (this.origins) return this.origins.get(offset) ?? { file: this.file, line: 1, column: 1 };
    this.#lineStarts ??= [
      0,
      ...Array.from(this.text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length),
    ];
    let [low, high] = [0, this.#lineStarts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.#lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file: this.file, line: low + 1, column: offset - (this.#lineStarts[low] ?? 0) + 1 };
  }

  report(severity: Problem['severity'], offset: number, message: string): void {
    this.add({ ...this.originAt(offset), severity, message });
  }

  add(problem: Problem): void {
    // One base may be right in one overlay and wrong in another.
    const build = problem.file === this.file ? '' : ` (as built by ${this.file})`;
    this.problems.push({ ...problem, message: problem.message + build });
  }
}
