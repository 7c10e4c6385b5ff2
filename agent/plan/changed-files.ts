import type { SourceFile } from '../manifests/declaration.js';

export function sameFile(left: SourceFile | undefined, right: SourceFile | undefined): boolean {
  if (!left || !right) return left === right;
  return left.unreadable === right.unreadable && Buffer.compare(left.content, right.content) === 0;
}

export function byPath(files: SourceFile[]): Map<string, SourceFile> {
  return new Map(files.map((file) => [file.path, file]));
}

/** Those of `files` that `others` lacks, or has with other content. */
export function filesNotIn(others: SourceFile[], files: SourceFile[]): SourceFile[] {
  const known = byPath(others);
  return files.filter((file) => !sameFile(file, known.get(file.path)));
}
