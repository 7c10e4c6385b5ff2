// Text from manifests, commits and the cluster goes into a pull request only through these functions. As code
// it cannot mention anyone, close an issue, load an image or run a GitLab quick action.

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const LONGEST_SPAN = 500;

export function code(text: string): string {
  const flat = text.replace(INVISIBLE, ' ');
  const shown =
    flat.length > LONGEST_SPAN ? `${flat.slice(0, LONGEST_SPAN - 1).replace(/[\ud800-\udbff]$/, '')}…` : flat;
  const ticks = fenceFor(shown, 1);
  const padding = /^`|`$|^ *$/.test(shown) ? ' ' : '';
  return `${ticks}${padding}${shown}${padding}${ticks}`;
}

/** Every line is indented or marked by the caller's diff, or here, so none can start with a quick action's slash. */
export function codeBlock(lines: string[], language = ''): string {
  const text = lines.map((line) => line.replace(INVISIBLE, ' ').replace(/^\//, ' /')).join('\n');
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** The cells are Markdown already. */
export function table(header: string[], rows: string[][]): string {
  // A bar ends a cell even inside code, and forges differ on how a backslash before it is read.
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '¦')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(line).join('\n');
}

function fenceFor(text: string, shortest: number): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(shortest, longestRun + 1));
}
