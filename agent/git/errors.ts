/** The remote, the network or the repository's content is at fault. A fresh clone would not help. */
export class GitError extends Error {
  override readonly name = 'GitError';
}

export class TooLargeError extends GitError {}

export class MissingFolderError extends GitError {}

export function mebibytes(bytes: number): string {
  return `${Number((bytes / 2 ** 20).toFixed(2))} MiB`;
}
