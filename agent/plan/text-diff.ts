import { diffArrays } from 'diff';
import { isFields, isList } from '../manifests/data.js';
import { printYaml } from '../manifests/yaml/print.js';

const CONTEXT_LINES = 3;
const MOST_LINES = 300;
const LONGEST_LINE = 300;
const MOST_EDITS = 1_000;
/** The search costs up to lines times edits. A limit on that, unlike a clock, gives the same text every time. */
const MOST_COMPARISONS = 10_000_000;

/**
 * A unified diff of two values as YAML; undefined means absent. Equal values give no lines. Nobody has the
 * printed text to count lines in, so a hunk's header names the fields that it lies under.
 */
export function diffLines(before: unknown, after: unknown): string[] {
  const marked = markChanges(linesOf(before), linesOf(after));
  const shown: string[] = [];
  let next = 0;
  for (const [index, line] of marked.entries()) {
    if (!isNearChange(marked, index)) continue;
    if (shown.length >= MOST_LINES) {
      const left = marked.slice(index).filter(isChange).length;
      return left === 0 ? shown : [...shown, `@@ changed lines left out: ${left} @@`];
    }
    if (index > next) shown.push(shortened(`@@ ${fieldsAbove(marked, index).join('.') || '…'} @@`));
    shown.push(shortened(line));
    next = index + 1;
  }
  return shown;
}

function linesOf(value: unknown): string[] {
  return value === undefined ? [] : printYaml(inKeyOrder(value)).slice(0, -1).split('\n');
}

/** Alphabetical, except that a list item is easier to recognise when it starts with its name. */
function inKeyOrder(value: unknown): unknown {
  if (isList(value)) return value.map(inKeyOrder);
  if (!isFields(value)) return value;
  const keys = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .sort()
    .sort((left, right) => Number(right === 'name') - Number(left === 'name'));
  return Object.fromEntries(keys.map((key) => [key, inKeyOrder(value[key])]));
}

/** Every line of both texts, each led by its mark. */
function markChanges(before: string[], after: string[]): string[] {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (start + end < shorter && before.at(-1 - end) === after.at(-1 - end)) end++;
  const old = before.slice(start, before.length - end);
  const fresh = after.slice(start, after.length - end);

  const maxEditLength = Math.min(MOST_EDITS, Math.ceil(MOST_COMPARISONS / (old.length + fresh.length)));
  const middle = diffArrays(old, fresh, { maxEditLength })?.flatMap(({ added, removed, value }) => {
    if (added) return mark('+', value);
    return mark(removed ? '-' : ' ', value);
  });
  return [
    ...mark(' ', before.slice(0, start)),
    ...(middle ?? [...mark('-', old), ...mark('+', fresh)]),
    ...mark(' ', before.slice(before.length - end)),
  ];
}

function mark(sign: string, lines: string[]): string[] {
  return lines.map((line) => sign + line);
}

function isChange(line: string): boolean {
  return !line.startsWith(' ');
}

function isNearChange(marked: string[], index: number): boolean {
  return marked.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some(isChange);
}

function fieldsAbove(marked: string[], index: number): string[] {
  const depthOf = (line: string): number => line.slice(1).search(/[^ -]/);
  const fields: string[] = [];
  let depth = Infinity;
  for (let above = index; above >= 0 && depth > 0; above--) {
    const line = marked[above] ?? '';
    const own = depthOf(line);
    if (own < 0 || own >= depth) continue;
    const field = /^[^:]+(?=:(?: \|\S*)?$)/.exec(line.slice(1 + own))?.[0];
    if (field !== undefined && above < index) fields.unshift(field);
    depth = own;
  }
  return fields;
}

function shortened(line: string): string {
  if (line.length <= LONGEST_LINE) return line;
  const kept = line.slice(0, LONGEST_LINE).replace(/[\ud800-\udbff]$/, '');
  return `${kept}… (${line.length - kept.length} more characters)`;
}
