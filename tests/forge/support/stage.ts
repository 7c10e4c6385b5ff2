import type { Forge } from '../../../agent/forge/forge.js';

/** The author owns the repository. The reader may not write to it; the others may. */
export type Role = 'agent' | 'author' | 'reviewer' | 'reader';
export type MergeStyle = 'merge' | 'squash' | 'rebase' | 'fast-forward-only';
export type Files = Record<string, string>;

/** A repository on some forge, and the people at work on it. Its main branch starts with `FIRST_FILES`. */
export interface Stage {
  /** A new connection as the agent, following `branch` (default: main). */
  connect(branch?: string): Promise<Forge>;
  /** The login that the agent should find itself under. */
  agent: string;
  /** Commits as the author. A new branch starts at main. */
  push(branch: string, files: Files): Promise<string>;
  /** Starts each branch at main with a commit that adds `fileOf(branch)`, and resolves to their heads. */
  pushEach(branches: string[]): Promise<Record<string, string>>;
  /** Opens a pull request as the author. */
  open(branch: string, base?: string): Promise<number>;
  /** The reader forks the repository, and opens a pull request into main from a branch there. */
  openFromFork(branch: string): Promise<number>;
  /** Changes the base branch as the author. */
  retarget(number: number, base: string): Promise<void>;
  review(number: number, by: Role, verdict: 'approve' | 'requestChanges' | 'comment'): Promise<void>;
  /** Takes back the reviewer's approval, in whichever way the forge has for it. */
  withdrawApproval(number: number): Promise<void>;
  /** Merges as the reviewer, and resolves to the base branch's new tip. */
  merge(number: number, style: MergeStyle): Promise<string>;
  comment(number: number, by: Role, body: string): Promise<void>;
  /** The tip of a branch, with its files as Latin-1, which keeps every byte. */
  inspect(
    branch: string,
  ): Promise<{ sha: string; parents: string[]; message: string; files: Files } | undefined>;
  stop?(): Promise<void>;
}

export const FIRST_FILES = { 'kept.yaml': 'kept', 'apps/changed.yaml': 'old', 'apps/removed.yaml': 'old' };
export const fileOf = (branch: string) => `${branch.replaceAll('/', '-')}.yaml`;
/** Small, so that most lists take several pages. */
export const PAGE_SIZE = 2;
