import { attemptEach } from './attempt-each.js';
import { type CommitStatus, type Forge, ForgeError } from './forge.js';
import type { Notice } from './progress.js';

/** Sets the commit statuses that differ from what the forge shows. */
export class StatusBoard {
  readonly #forge: Forge;
  #shown = new Map<string, Map<string, CommitStatus>>();

  constructor(forge: Forge) {
    this.#forge = forge;
  }

  async show(notices: Notice[]): Promise<void> {
    const commits = new Set(notices.map(({ commit }) => commit));
    this.#shown = new Map([...this.#shown].filter(([commit]) => commits.has(commit)));
    await attemptEach(notices, async ({ commit, ...status }) => {
      const shown = await this.#statusesOf(commit);
      if (isSame(shown.get(status.context), status)) return;
      await this.#forge.setStatus(commit, status).catch(unlessCommitIsGone);
      shown.set(status.context, status);
    });
  }

  async #statusesOf(commit: string): Promise<Map<string, CommitStatus>> {
    const known = this.#shown.get(commit);
    if (known) return known;
    const statuses = (await this.#forge.statusesOf(commit).catch(unlessCommitIsGone)) ?? [];
    const shown = new Map(statuses.map((status) => [status.context, status]));
    this.#shown.set(commit, shown);
    return shown;
  }
}

function isSame(shown: CommitStatus | undefined, { state, description, url }: CommitStatus): boolean {
  return shown?.state === state && shown.description === description && (shown.url ?? '') === (url ?? '');
}

/** After a force-push. GitHub also answers 422 once a commit has had a thousand statuses of one context. */
function unlessCommitIsGone(error: unknown): undefined {
  if (error instanceof ForgeError && error.status === 422) return undefined;
  throw error;
}
