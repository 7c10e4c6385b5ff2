import { isDeepStrictEqual } from 'node:util';
import { readFiles } from '../../manifests/read-file.js';
import type { Document } from './document.js';
import { applyEdits, type Edit, editsBetween } from './edits.js';
import { outlineLines } from './outline-lines.js';
import { REVISED_PATHS, type Role, splitManifest } from './revised-parts.js';

const MOST_TRIALS = 300;
/** Over all trials, so a long document gets fewer. */
const MOST_PARSED_CHARACTERS = 4_000_000;
const LONGEST_DOCUMENT = 256 * 1024;

/** The tip's text with its revised parts as they were, or undefined if no edit within reach does only that. */
export function restoreDocument(tip: Document, stable: Document | undefined, role: Role): string | undefined {
  const { revised } = splitManifest(stable?.manifest.object, role);
  const current = splitManifest(tip.manifest.object, role);
  if (isDeepStrictEqual(current.revised, revised)) return tip.text;
  const stableText = stable?.text ?? '';
  if (Math.max(tip.text.length, stableText.length) > LONGEST_DOCUMENT) return undefined;

  // With an end to the last line, lines can be added after it like anywhere else.
  const lineEnd = /\r\n?|\n/.exec(tip.text)?.[0] ?? '\n';
  const isEnded = /[\r\n]$/.test(tip.text);
  const ended = isEnded ? tip.text : tip.text + lineEnd;
  const textWith = (edits: Edit[]): string =>
    applyEdits(ended, edits).slice(0, isEnded ? undefined : -lineEnd.length);

  const goal = meaningOf(tip.text, tip, (object) => ({ ...splitManifest(object, role), revised }));
  let trials = Math.min(MOST_TRIALS, MOST_PARSED_CHARACTERS / ended.length);
  const works = (edits: Edit[]): boolean =>
    trials-- > 0 &&
    isDeepStrictEqual(
      meaningOf(textWith(edits), tip, (object) => splitManifest(object, role)),
      goal,
    );

  const paths = REVISED_PATHS[role];
  for (const edits of candidatesAmong(
    editsBetween(outlineLines(ended, paths), outlineLines(stableText, paths), lineEnd),
  )) {
    if (works(edits)) return textWith(withoutNeedless(edits, works));
    if (trials <= 0) break;
  }
  return undefined;
}

/** The document's objects, of which a List has several, with the one being restored passed through `view`. */
function meaningOf(
  text: string,
  { file, manifest }: Document,
  view: (object: unknown) => unknown,
): unknown[] {
  return readFiles([{ path: file.path, content: Buffer.from(text) }]).flatMap(({ source, manifests }) => [
    source.hasErrors,
    ...manifests.map(({ key, object }) =>
      key === manifest.key && object.kind === manifest.object.kind ? view(object) : object,
    ),
  ]);
}

/** The likeliest first. */
function* candidatesAmong(edits: Edit[]): Generator<Edit[]> {
  const substantial = edits.filter(({ cosmetic }) => !cosmetic);
  yield substantial.filter(({ revised }) => revised);
  yield edits.filter(({ revised }) => revised);
  yield substantial;
  // Indentation tells nothing of flow style, nor which item of a List is meant.
  for (let size = 1; size < substantial.length; size++) yield* choices(substantial, size);
}

function* choices(edits: Edit[], size: number): Generator<Edit[]> {
  if (size === 0) yield [];
  else {
    for (const [index, first] of edits.entries()) {
      for (const others of choices(edits.slice(index + 1), size - 1)) yield [first, ...others];
    }
  }
}

/** Leaves alone what was only reformatted: first whole hunks, then single edits. */
function withoutNeedless(edits: Edit[], works: (edits: Edit[]) => boolean): Edit[] {
  const hunks = [...new Set(edits.map(({ hunk }) => hunk))];
  const omissions = [
    ...hunks.map((hunk) => (edit: Edit) => edit.hunk === hunk),
    // An emptied `labels:` would parse, but is litter.
    ...edits
      .filter(({ heading }) => !heading)
      .slice(0, MOST_TRIALS)
      .map((single) => (edit: Edit) => edit === single),
  ];
  return omissions.reduce((kept, isOmitted) => {
    const fewer = kept.filter((edit) => !isOmitted(edit));
    return fewer.length < kept.length && works(fewer) ? fewer : kept;
  }, edits);
}
