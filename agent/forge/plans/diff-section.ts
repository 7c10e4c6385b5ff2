import type { ObjectChange } from '../../plan/object-changes.js';
import { diffLines } from '../../plan/text-diff.js';
import { code, codeBlock } from '../markdown.js';
import { asManyAsFit, folded, ROOM } from './room.js';

const ACTIONS = ['changed', 'added', 'removed'] as const;
const MOST_UNFOLDED_LINES = 80;
/** One object may not take the room of all the others. */
const MOST_CHARACTERS_EACH = ROOM.diff / 3;

/** Empty if no object changes. */
export function diffSection(objects: ObjectChange[], folder: string): string {
  if (objects.length === 0) return '';
  const groups = ACTIONS.map((action) => ({
    action,
    members: objects.filter((object) => object.action === action),
  })).filter(({ members }) => members.length > 0);
  const body = asManyAsFit(
    groups.flatMap(({ members }) => members),
    (object) => diffOf(object, folder),
    { room: ROOM.diff, noun: 'object' },
  );
  const counts = groups.map(({ action, members }) => `${members.length} ${action}`).join(', ');
  return folded(`Diff: ${counts}`, body, body.split('\n').length <= MOST_UNFOLDED_LINES);
}

function diffOf({ action, title, file, before, after }: ObjectChange, folder: string): string {
  const lines = diffLines(before, after);
  let left = MOST_CHARACTERS_EACH;
  const shown = lines.filter((line) => (left -= line.length + 1) >= 0);
  if (shown.length < lines.length) shown.push('@@ the rest is left out @@');
  const heading = `${code(title)} ${action} ${action === 'removed' ? 'from' : 'in'} ${code(folder + file)}`;
  return `${heading}\n\n${shown.length > 0 ? codeBlock(shown, 'diff') : 'The change is in a hidden value.'}`;
}
