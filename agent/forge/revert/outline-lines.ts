import { linesOf } from './document.js';

export interface Line {
  /** Without the line end. */
  text: string;
  /** Where it starts, and where the next line does. */
  start: number;
  end: number;
  /** The keys that lead to it, and its own, joined with spaces. */
  path: string;
  /** A comment or a blank line, unless it is part of a block scalar. */
  isRemark: boolean;
  /** Whether it, or the lines under it, lie in the revised parts. */
  revised: 'wholly' | 'partly' | 'not';
}

interface OpenKey {
  column: number;
  line: Line;
}

const KEY = /^["']?([^\s"':]+)["']?:(?:\s|$)/;
const DEEPEST = 30;

/**
 * Where each line belongs, going by indentation alone, which suits block YAML and indented JSON. It is a guess
 * that steers the search; the parser judges the result.
 */
export function outlineLines(text: string, revisedPaths: RegExp): Line[] {
  const lines: Line[] = [];
  const parents = new Map<Line, Line | undefined>();
  let open: OpenKey[] = [];
  let start = 0;
  for (const whole of linesOf(text)) {
    const content = whole.replace(/^\s*(?:- +)*/, '');
    const column = whole.length - content.length;
    const isRemark = /^\s*(#|$)/.test(whole);
    // A closing bracket stands in the column of the key that it closes.
    const reach = /^[\]}]/.test(content) ? column + 1 : column;
    if (!isRemark) open = open.filter((key) => key.column < reach).slice(0, DEEPEST);
    const parent = open.at(-1)?.line;
    const key = KEY.exec(isRemark ? '' : content)?.[1];
    const path = [parent?.path, key].filter(Boolean).join(' ');
    const revised = revisedPaths.test(path) ? 'wholly' : 'not';
    const line: Line = {
      text: whole.replace(/[\r\n]+$/, ''),
      start,
      end: start + whole.length,
      path,
      isRemark,
      revised,
    };
    lines.push(line);
    start = line.end;
    if (!isRemark) parents.set(line, parent);
    if (key !== undefined) open.push({ column, line });
  }
  inheritFromChildren(parents);
  return lines;
}

/** A `patch:` that holds only containers must come and go with them. */
function inheritFromChildren(parents: Map<Line, Line | undefined>): void {
  const seen = new Set<Line>();
  for (const [line, parent] of [...parents].reverse()) {
    if (!parent) continue;
    parent.revised = seen.has(parent) && parent.revised !== line.revised ? 'partly' : line.revised;
    seen.add(parent);
  }
}
