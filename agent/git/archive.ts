import type { SourceFile } from '../manifests/declaration.js';

export interface CommitRecord {
  id: string;
  parents: string[];
  /** The first line of its message. */
  subject: string;
  /** As the commit claims it. */
  authorName: string;
  /** The committer's date, in milliseconds since the epoch. */
  committedAt: number;
  /** The armoured SSH or OpenPGP signature, and the bytes that it covers. */
  signature?: { armoured: string; payload: Uint8Array };
}

/** Any commit of the repository, fetched when it is first asked for: the branch's past, and pull requests. */
export interface Archive {
  commit: (id: string) => Promise<CommitRecord>;
  /** What the agent would read if this commit were the tip. None, if the synced folder is not in it. */
  files: (id: string) => Promise<SourceFile[]>;
}
