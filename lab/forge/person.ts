import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../log.js';
import { apiAt, type GiteaApi, type GiteaUser } from './api.js';
import { checkoutOf, type Checkout } from './checkout.js';

export type MergeStyle = 'merge' | 'squash' | 'rebase' | 'fast-forward-only';

export interface RepositoryPlace {
  /** Gitea's URL. */
  url: string;
  /** Gitea's directory. */
  dir: string;
  owner: string;
  name: string;
}

/** One user at work on one repository. */
export interface Person extends Checkout {
  /** Holds the user's credentials. */
  cloneUrl: string;
  /** Takes paths below the repository's own, such as `/pulls/1`. */
  api: GiteaApi;
  /** Resolves to the pull request's number. A fork's branch is `login:branch`. */
  open: (branch: string, options?: { title?: string; body?: string; base?: string }) => Promise<number>;
  /** Reviews the present head, and resolves to the review's id. */
  review: (number: number, event?: 'APPROVED' | 'REQUEST_CHANGES' | 'COMMENT') => Promise<number>;
  /** Resolves to the base branch's new tip. */
  merge: (number: number, style?: MergeStyle) => Promise<string>;
  close: (number: number) => Promise<void>;
  editBody: (number: number, body: string) => Promise<void>;
  comment: (number: number, body: string) => Promise<void>;
  /** Forks the repository, and gives the same user at work on the fork. */
  fork: () => Promise<Person>;
}

const MERGE_PATIENCE_MS = 60_000;
const POLL_MS = 100;

export function personAt(place: RepositoryPlace, user: GiteaUser): Person {
  const { url, dir, owner, name } = place;
  const api = apiAt(`${url}/api/v1/repos/${owner}/${name}`, user);
  const cloneUrl = `${url.replace('://', `://${user.login}:${user.password}@`)}/${owner}/${name}.git`;
  return {
    ...checkoutOf(cloneUrl, join(dir, 'checkouts', owner, name, user.login), user),
    cloneUrl,
    api,
    async open(head, { title = head, body = '', base = 'main' } = {}) {
      return (await api<{ number: number }>('POST', '/pulls', { head, base, title, body })).number;
    },
    async review(number, event = 'APPROVED') {
      return (await api<{ id: number }>('POST', `/pulls/${number}/reviews`, { event, body: 'Reviewed.' })).id;
    },
    async merge(number, style = 'merge') {
      await whenChecked(() => api('POST', `/pulls/${number}/merge`, { Do: style }));
      return (await api<{ merge_commit_sha: string }>('GET', `/pulls/${number}`)).merge_commit_sha;
    },
    close: (number) => api('PATCH', `/pulls/${number}`, { state: 'closed' }),
    editBody: (number, body) => api('PATCH', `/pulls/${number}`, { body }),
    comment: (number, body) => api('POST', `/issues/${number}/comments`, { body }),
    async fork() {
      await api('POST', '/forks', {});
      return personAt({ ...place, owner: user.login }, user);
    },
  };
}

/** Gitea refuses a merge while it checks for conflicts. Its other refusals share the status, and are final. */
async function whenChecked(merge: () => Promise<unknown>): Promise<unknown> {
  const deadline = Date.now() + MERGE_PATIENCE_MS;
  for (;;) {
    try {
      return await merge();
    } catch (error) {
      if (!/answered 405.*try again later/.test(messageOf(error)) || Date.now() > deadline) throw error;
      await sleep(POLL_MS);
    }
  }
}
