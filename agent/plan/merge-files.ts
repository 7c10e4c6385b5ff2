import { diff3Merge } from 'node-diff3';
import type { SourceFile } from '../manifests/declaration.js';
import { clashingBuilds } from './clashing-builds.js';
import { byPath, sameFile } from './changed-files.js';

export type Merge = { files: SourceFile[] } | { conflicts: string[] };

/** The files after `head` is merged onto `tip`, where both started from `base`. Renames are not followed. */
export function mergeFiles(base: SourceFile[], tip: SourceFile[], head: SourceFile[]): Merge {
  const [original, ours, theirs] = [byPath(base), byPath(tip), byPath(head)];
  const files: SourceFile[] = [];
  const conflicts: string[] = [];
  for (const path of [...new Set([...ours.keys(), ...theirs.keys()])].sort()) {
    const merged = mergeFile(original.get(path), ours.get(path), theirs.get(path));
    if (merged === 'conflict') conflicts.push(path);
    else if (merged) files.push(merged);
  }
  if (conflicts.length === 0) conflicts.push(...clashingBuilds(files));
  return conflicts.length > 0 ? { conflicts } : { files };
}

function mergeFile(
  base: SourceFile | undefined,
  tip: SourceFile | undefined,
  head: SourceFile | undefined,
): SourceFile | 'conflict' | undefined {
  if (sameFile(base, head) || sameFile(tip, head)) return tip;
  if (sameFile(base, tip)) return head;
  if (!isText(base) || !isText(tip) || !isText(head)) return 'conflict';
  // The merge of two outputs need not be what the merged inputs build.
  if ([base, tip, head].some(({ built }) => built)) return 'conflict';
  const regions = diff3Merge(linesOf(tip), linesOf(base), linesOf(head), { excludeFalseConflicts: true });
  if (regions.some(({ conflict }) => conflict)) return 'conflict';
  return {
    path: tip.path,
    content: Buffer.from(regions.flatMap(({ ok }) => ok).join(''), 'latin1'),
    ...(tip.isUnused && head.isUnused && { isUnused: true }),
  };
}

/** As for git, a null byte makes a file binary. */
function isText(file: SourceFile | undefined): file is SourceFile {
  return file !== undefined && file.unreadable === undefined && !file.content.includes(0);
}

/** Latin-1 gives every byte back as it was, whatever the real encoding is. */
function linesOf({ content }: SourceFile): string[] {
  return Buffer.from(content)
    .toString('latin1')
    .split(/(?<=\n)/);
}
