import { apiAt, listAll, type GiteaUser } from './api.js';
import { personAt, type Person } from './person.js';

export interface RepositoryOptions {
  name: string;
  owner: GiteaUser;
  writers?: GiteaUser[];
  readers?: GiteaUser[];
  /** Lets anyone read it without signing in. */
  public?: boolean;
}

export interface ListedPullRequest {
  number: number;
  url: string;
  title: string;
  body: string;
  state: 'open' | 'merged' | 'closed';
  author: string;
  branch: string;
  head: string;
}

export interface ListedComment {
  id: number;
  author: string;
  body: string;
}

export interface ListedStatus {
  context: string;
  state: string;
  description: string;
}

export interface GiteaRepository {
  /** The clone URL, without credentials. */
  url: string;
  pageUrl: string;
  as: (user: GiteaUser) => Person;
  /** Protects main. Takes Gitea's own settings, such as `required_approvals`; `enable_push` is off by default. */
  protect: (settings?: object) => Promise<void>;
  /** For pushes and all that happens to pull requests. */
  addWebhook: (url: string, secret: string) => Promise<void>;
  /** In any state, oldest first. */
  pullRequests: () => Promise<ListedPullRequest[]>;
  comments: (number: number) => Promise<ListedComment[]>;
  /** Every one that was set, oldest first. */
  statuses: (commit: string) => Promise<ListedStatus[]>;
}

interface Pull extends Pick<ListedPullRequest, 'number' | 'title' | 'body' | 'state'> {
  html_url: string;
  merged: boolean;
  user: { login: string };
  head: { label: string; sha: string };
}

/** An empty repository, whose first commit makes its main branch. */
export async function createRepository(
  gitea: { url: string; dir: string },
  options: RepositoryOptions,
): Promise<GiteaRepository> {
  const { name, owner, writers = [], readers = [] } = options;
  const place = { url: gitea.url, dir: gitea.dir, owner: owner.login, name };
  const people = new Map<string, Person>();

  function as(user: GiteaUser): Person {
    const person = people.get(user.login) ?? personAt(place, user);
    people.set(user.login, person);
    return person;
  }

  const { api } = as(owner);
  await apiAt(`${gitea.url}/api/v1`, owner)('POST', '/user/repos', {
    name,
    private: !options.public,
    default_branch: 'main',
  });
  for (const { login } of writers) await api('PUT', `/collaborators/${login}`, { permission: 'write' });
  for (const { login } of readers) await api('PUT', `/collaborators/${login}`, { permission: 'read' });

  const pageUrl = `${gitea.url}/${owner.login}/${name}`;
  return {
    url: `${pageUrl}.git`,
    pageUrl,
    as,
    protect: (settings) => api('POST', '/branch_protections', { rule_name: 'main', ...settings }),
    addWebhook: (url, secret) =>
      api('POST', '/hooks', {
        type: 'gitea',
        active: true,
        events: ['push', 'pull_request'],
        config: { url, secret, content_type: 'json' },
      }),
    async pullRequests() {
      return (await listAll<Pull>(api, '/pulls', 'state=all&sort=oldest')).map(listed);
    },
    async comments(number) {
      const comments = await api<{ id: number; user: { login: string }; body: string }[]>(
        'GET',
        `/issues/${number}/comments`,
      );
      return comments.map(({ id, user, body }) => ({ id, author: user.login, body }));
    },
    async statuses(commit) {
      // "highestindex" puts the highest last.
      const statuses = await listAll<ListedStatus & { status: string }>(
        api,
        `/statuses/${commit}`,
        'sort=highestindex',
      );
      return statuses.map(({ context, status, description }) => ({ context, state: status, description }));
    },
  };
}

function listed({ number, html_url, title, body, state, merged, user, head }: Pull): ListedPullRequest {
  return {
    number,
    url: html_url,
    title,
    body,
    state: merged ? 'merged' : state,
    author: user.login,
    branch: head.label,
    head: head.sha,
  };
}
