import { counted } from '../../cli/describe-workload.js';
import { code } from '../markdown.js';

/** The characters that each part of a comment may take. With the fixed text they stay under 60,000. */
export const ROOM = { errors: 7_000, warnings: 3_000, workloads: 15_000, list: 2_000, diff: 24_000 };

const MOST_MISFITS = 10;

/** As many of the items as fit, each of them whole, and a note on the rest. */
export function asManyAsFit<Item>(
  items: Item[],
  render: (item: Item) => string,
  { room, noun, separator = '\n\n' }: { room: number; noun: string; separator?: string },
): string {
  const shown: string[] = [];
  let [left, misfits] = [room, 0];
  for (const item of items) {
    const text = render(item);
    if (text.length + separator.length <= left) {
      shown.push(text);
      left -= text.length + separator.length;
    } else if (++misfits === MOST_MISFITS) break;
  }
  const missing = items.length - shown.length;
  const note = missing === 0 ? '' : `\n\n_Left out for lack of room: ${counted(missing, noun)}._`;
  return shown.join(separator) + note;
}

export function codeList(names: string[], noun: string): string {
  return asManyAsFit(names, (name) => `- ${code(name)}`, { room: ROOM.list, noun, separator: '\n' });
}

/** `summary` is HTML, so it may hold nothing from a pull request. */
export function folded(summary: string, body: string, open = false): string {
  return `<details${open ? ' open' : ''}><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}
