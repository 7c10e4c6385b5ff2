import type { Change } from '../forge.js';
import type { ApiClient } from './client.js';
import { query, segments } from './paths.js';
import { isRefusal, unlessMissing } from './refusals.js';

interface FileOperation {
  operation: 'create' | 'update' | 'delete';
  path: string;
  content?: string;
  sha?: string;
}

/** Writes to branches through Gitea's API, which can commit on top of a branch but not of a bare commit. */
export class GiteaBranches {
  readonly #api: ApiClient;
  readonly #repo: string;

  constructor(api: ApiClient, repo: string) {
    this.#api = api;
    this.#repo = repo;
  }

  async start(branch: string, parent: string, change: Change): Promise<void> {
    try {
      await this.#create(branch, parent);
    } catch (error) {
      if (!isRefusal(error, 409)) throw error;
      if (await this.#overwrite(branch, parent, change)) return;
      await this.delete(branch);
      await this.#create(branch, parent);
    }
    await this.extend(branch, change);
  }

  async extend(branch: string, { message, files }: Change, options: object = {}): Promise<void> {
    const operations: FileOperation[] = [];
    for (const [path, bytes] of files) operations.push(...(await this.#operationsFor(branch, path, bytes)));
    await this.#api.send('POST', `${this.#repo}/contents`, {
      branch,
      message,
      files: operations,
      ...options,
    });
  }

  async delete(branch: string): Promise<void> {
    const path = `${this.#repo}/branches/${segments(branch)}`;
    // Some versions answer 500 to the deletion of a branch that is gone.
    if (await unlessMissing(this.#api.get(path))) await unlessMissing(this.#api.send('DELETE', path));
  }

  async #create(branch: string, commit: string): Promise<void> {
    await this.#api.send('POST', `${this.#repo}/branches`, { new_branch_name: branch, old_ref_name: commit });
  }

  /**
   * Better than deleting the branch: a moment after a deletion Gitea closes the pull requests from that name,
   * which can hit one opened since. False on a version that cannot force a commit onto a branch.
   */
  async #overwrite(branch: string, parent: string, change: Change): Promise<boolean> {
    const scaffold = `${branch}.base`;
    await this.delete(scaffold);
    await this.#create(scaffold, parent);
    try {
      // Gitea's name for the option, and Forgejo's.
      await this.extend(scaffold, change, {
        new_branch: branch,
        force_push: true,
        force_overwrite_new_branch: true,
      });
      return true;
    } catch (error) {
      if (isRefusal(error, 409, 422)) return false;
      throw error;
    } finally {
      await this.delete(scaffold);
    }
  }

  async #operationsFor(branch: string, path: string, bytes: Uint8Array | null): Promise<FileOperation[]> {
    const file = await unlessMissing(
      this.#api.get<{ sha: string }>(`${this.#repo}/contents/${segments(path)}${query({ ref: branch })}`),
    );
    if (bytes === null) return file ? [{ operation: 'delete', path, sha: file.sha }] : [];
    const content = Buffer.from(bytes).toString('base64');
    return [{ operation: file ? 'update' : 'create', path, content, sha: file?.sha }];
  }
}
