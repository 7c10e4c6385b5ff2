import { posix } from 'node:path';
import { digest } from '../manifests/digest.js';

/** What keeps one agent's branches, statuses and comments apart from another's on the same repository. */
export interface Scope {
  /** For people: the agent's name, and its folder unless that is the root. */
  title: string;
  /** The synced folder from the repository's root: empty, or ending in a slash. */
  folder: string;
  /** Every status of the agent has a context that starts with this. */
  contextPrefix: string;
  /** Every branch of the agent starts with this. */
  branchPrefix: string;
  /** Tells the agent's comments from those of another agent with the same account. */
  id: string;
}

/** Gitea allows a branch 100 characters. */
const LONGEST_NAME = 20;

export function scopeOf(name: string, { branch, path }: { branch: string; path: string }): Scope {
  const normal = posix.join('/', path).replace(/^\/|\/$/g, '');
  const title = normal === '' ? name : `${name}:${normal}`;
  const id = `${name.slice(0, LONGEST_NAME)}-${digest([name, branch, normal], 6)}`;
  return {
    title,
    id,
    folder: normal === '' ? '' : `${normal}/`,
    contextPrefix: `gitweir/${title}/`,
    branchPrefix: `gitweir/${id}/`,
  };
}
