import type { Change } from '../forge.js';
import type { ApiClient } from './client.js';
import { query, route, segments } from './paths.js';
import { isRefusal, unlessMissing } from './refusals.js';

interface GitObject {
  sha: string;
}

/** Writes to branches through GitHub's git database: blobs, a tree, a commit, and last the ref. */
export class GitHubBranches {
  readonly #api: ApiClient;
  readonly #repo: string;

  constructor(api: ApiClient, repo: string) {
    this.#api = api;
    this.#repo = repo;
  }

  async start(branch: string, parent: string, change: Change): Promise<void> {
    const sha = await this.#commit(parent, change);
    try {
      await this.#api.send('POST', `${this.#repo}/git/refs`, { ref: `refs/heads/${branch}`, sha });
    } catch (error) {
      if (!isRefusal(error, 422) || !/already exists/i.test(error.message)) throw error;
      await this.#api.send('PATCH', this.#refPath(branch), { sha, force: true });
    }
  }

  async extend(branch: string, change: Change): Promise<void> {
    const tip = await this.#api.get<{ object: GitObject }>(`${this.#repo}/git/ref/heads/${segments(branch)}`);
    const sha = await this.#commit(tip.object.sha, change);
    await this.#api.send('PATCH', this.#refPath(branch), { sha, force: false });
  }

  async delete(branch: string): Promise<void> {
    try {
      await this.#api.send('DELETE', this.#refPath(branch));
    } catch (error) {
      // A protected branch is refused with the same status.
      if (!isRefusal(error, 404, 422) || !/does not exist/i.test(error.message)) throw error;
    }
  }

  #refPath(branch: string): string {
    return `${this.#repo}/git/refs/heads/${segments(branch)}`;
  }

  /** It names no author, so that GitHub signs an App's commit. */
  async #commit(parent: string, { message, files }: Change): Promise<string> {
    const base = await this.#api.get<{ tree: GitObject }>(this.#repo + route`/git/commits/${parent}`);
    const entries = [];
    for (const [path, bytes] of files) {
      if (bytes === null && !(await this.#holds(parent, path))) continue;
      const sha =
        bytes &&
        (await this.#create('blobs', { content: Buffer.from(bytes).toString('base64'), encoding: 'base64' }));
      entries.push({ path, mode: '100644', type: 'blob', sha });
    }
    const tree = await this.#create('trees', { base_tree: base.tree.sha, tree: entries });
    return this.#create('commits', { message, tree, parents: [parent] });
  }

  async #create(kind: 'blobs' | 'trees' | 'commits', content: object): Promise<string> {
    return (await this.#api.send<GitObject>('POST', `${this.#repo}/git/${kind}`, content)).sha;
  }

  async #holds(commit: string, path: string): Promise<boolean> {
    const file = this.#api.get(`${this.#repo}/contents/${segments(path)}${query({ ref: commit })}`);
    return (await unlessMissing(file)) !== undefined;
  }
}
