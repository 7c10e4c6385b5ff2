import { diffArrays } from 'diff';
import type { Line } from './outline-lines.js';

/** Replaces a range of the tip's text by what the stable text has there. */
export interface Edit {
  start: number;
  end: number;
  text: string;
  /** It seems to lie in the parts that make the revision. */
  revised: boolean;
  /** It seems to change only comments or spacing. */
  cosmetic: boolean;
  /** It removes a key whose value is on the lines below. */
  heading?: boolean;
  /** Neighbouring edits share a number. */
  hunk: number;
}

interface Run<T> {
  same: boolean;
  /** Where it starts among the tip's items. */
  index: number;
  tip: T[];
  stable: T[];
}

/** Past this many differences, the rest of a comparison is not worth its quadratic cost. */
const MOST_DIFFERENCES = 1000;
const TOKENS = /\s+#.*|\s+|[,[\]{}]|[^\s,[\]{}]+/g;
const SPACING = /^(\s+#.*|\s*)$/;

/** All that turns the tip's lines into the stable ones, in order and as finely cut as is useful. */
export function editsBetween(tip: Line[], stable: Line[], lineEnd: string): Edit[] {
  const offsetOf = (index: number): number => tip[index]?.start ?? tip.at(-1)?.end ?? 0;
  const identity = ({ isRemark, path, text }: Line): string => `${isRemark ? '' : path}\n${text.trim()}`;
  // What is left over is paired by key, so that `image:` is not tied to a changed line beside it.
  const keyOf = ({ isRemark, path }: Line): string => `${String(isRemark)} ${path}`;

  return runsOf(tip, stable, identity).flatMap((outer, hunk) => {
    const runs = outer.same ? [{ ...outer, index: 0 }] : runsOf(outer.tip, outer.stable, keyOf);
    const edits = runs.flatMap((run) =>
      run.same
        ? run.tip.flatMap((line, index) => editsWithin(line, run.stable[index] ?? line))
        : editsOfWholeLines(run, offsetOf(outer.index + run.index), lineEnd),
    );
    return edits.map((edit) => ({ ...edit, hunk }));
  });
}

export function applyEdits(text: string, edits: Edit[]): string {
  const pieces = edits.map((edit, index) => text.slice(edits[index - 1]?.end ?? 0, edit.start) + edit.text);
  return pieces.join('') + text.slice(edits.at(-1)?.end ?? 0);
}

function editsOfWholeLines(
  { tip, stable }: Run<Line>,
  offset: number,
  lineEnd: string,
): Omit<Edit, 'hunk'>[] {
  return [
    ...stable.map(({ text, revised, isRemark }) => ({
      start: offset,
      end: offset,
      text: text + lineEnd,
      revised: revised !== 'not',
      cosmetic: isRemark,
    })),
    ...tip.map(({ start, end, text, revised, isRemark }) => ({
      start,
      end,
      text: '',
      revised: revised === 'wholly',
      heading: text.endsWith(':'),
      cosmetic: isRemark,
    })),
  ];
}

function editsWithin(tip: Line, stable: Line): Omit<Edit, 'hunk'>[] {
  if (tip.text === stable.text) return [];
  const edits: Omit<Edit, 'hunk'>[] = [];
  const revised = tip.revised === 'wholly' || stable.revised === 'wholly';
  let start = tip.start;
  const replace = (old: string, text: string): void => {
    const cosmetic = tip.isRemark || (SPACING.test(old) && SPACING.test(text));
    if (old !== text) edits.push({ start, end: start + old.length, text, revised, cosmetic });
    start += old.length;
  };
  const [tipWords, stableWords] = [wordsOf(tip), wordsOf(stable)];
  for (const run of runsOf(tipWords.code, stableWords.code, (word) => (word.trim() === '' ? ' ' : word))) {
    if (!run.same) replace(run.tip.join(''), run.stable.join(''));
    else for (const [index, word] of run.tip.entries()) replace(word, run.stable[index] ?? word);
  }
  replace(tipWords.comment, stableWords.comment);
  return edits;
}

function wordsOf({ text }: Line): { code: string[]; comment: string } {
  const code = [...(text.match(TOKENS) ?? [])];
  return { comment: SPACING.test(code.at(-1) ?? '') ? (code.pop() ?? '') : '', code };
}

/** Alternating stretches that the two lists share and do not share. */
function runsOf<T>(tip: T[], stable: T[], identity: (item: T) => string): Run<T>[] {
  const changes = diffArrays(tip.map(identity), stable.map(identity), { maxEditLength: MOST_DIFFERENCES });
  if (!changes) return [{ same: false, index: 0, tip, stable }];
  const runs: Run<T>[] = [];
  let [tipIndex, stableIndex] = [0, 0];
  for (const { added, removed, count } of changes) {
    const same = !added && !removed;
    let run = runs.at(-1);
    if (run?.same !== same) runs.push((run = { same, index: tipIndex, tip: [], stable: [] }));
    if (!added) run.tip = run.tip.concat(tip.slice(tipIndex, (tipIndex += count)));
    if (!removed) run.stable = run.stable.concat(stable.slice(stableIndex, (stableIndex += count)));
  }
  return runs;
}
