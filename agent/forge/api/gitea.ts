import {
  ForgeError,
  type Change,
  type Comment,
  type CommitStatus,
  type Forge,
  type MergedPullRequest,
  type PullRequest,
  type PullRequestText,
  type Review,
} from '../forge.js';
import { afterBaseChanges, latestOfEachContext, remembered, type Target } from './adapter.js';
import { BoundedCache } from './bounded-cache.js';
import type { ApiClient } from './client.js';
import { GiteaBranches } from './gitea-branches.js';
import {
  pullRequestIn,
  reviewsIn,
  statusIn,
  type GiteaPull,
  type GiteaReview,
  type GiteaStatus,
  type GiteaUser,
} from './gitea-records.js';
import { baseChangesOf } from './gitea-timeline.js';
import { query, route, segments } from './paths.js';
import { unlessMissing } from './refusals.js';

/** The most that Gitea gives by default. */
const PAGE = { limit: 50 };
const REMEMBERED_BRANCHES = 1000;

/** Gitea, and Forgejo, which has the same API. */
export class Gitea implements Forge {
  readonly #api: ApiClient;
  readonly #repo: string;
  readonly #base: string;
  readonly #branches: GiteaBranches;
  /** By branch: its newest pull request among those numbered up to `through`. */
  readonly #searched = new BoundedCache<{ newest: number; through: number }>(REMEMBERED_BRANCHES);

  readonly self = remembered(async () => (await this.#api.get<GiteaUser>('/user')).login);

  constructor(api: ApiClient, { project, branch }: Target) {
    this.#api = api;
    this.#repo = `/repos/${segments(project)}`;
    this.#base = branch;
    this.#branches = new GiteaBranches(api, this.#repo);
  }

  async openPullRequests(): Promise<PullRequest[]> {
    const filter = query({ state: 'open', base_branch: this.#base, ...PAGE });
    const pulls = await this.#api.list<GiteaPull>(`${this.#repo}/pulls${filter}`);
    // Older versions ignore the filter.
    return pulls.filter(({ base }) => base.label === this.#base).map(pullRequestIn);
  }

  async pullRequestFrom(branch: string): Promise<PullRequest | undefined> {
    // This gives any one of the branch's pull requests, in practice the oldest.
    const path = `${this.#repo}${route`/pulls/${this.#base}/`}${segments(branch)}`;
    const some = await unlessMissing(this.#api.get<GiteaPull>(path));
    if (!some) return undefined;
    if (some.state === 'open' && this.#comesFrom(branch, some)) return pullRequestIn(some);
    const number = await this.#newestFrom(branch, some.number);
    const pull = number === some.number ? some : await this.#pull(number);
    return this.#comesFrom(branch, pull) ? this.#withHeadAsMerged(pull) : undefined;
  }

  async pullRequestMergedAs(commit: string): Promise<MergedPullRequest | undefined> {
    const pull = await unlessMissing(this.#api.get<GiteaPull>(this.#repo + route`/commits/${commit}/pull`));
    if (!pull?.merged_at || pull.merge_commit_sha !== commit || pull.base.label !== this.#base)
      return undefined;
    const merge = { mergedAt: Date.parse(pull.merged_at), mergedBy: pull.merged_by?.login };
    return { ...(await this.#withHeadAsMerged(pull)), ...merge };
  }

  async mergeBaseOf({ number }: PullRequest): Promise<string> {
    const { merge_base } = await this.#pull(number);
    if (!merge_base) throw new ForgeError(200, `pull request ${number} has no merge base`);
    return merge_base;
  }

  async reviewsOf(pullRequest: PullRequest): Promise<Review[]> {
    const path = `${this.#repo}/pulls/${pullRequest.number}/reviews${query({ page: 1, ...PAGE })}`;
    const reviews = reviewsIn(await this.#api.list<GiteaReview>(path));
    return afterBaseChanges(reviews, await baseChangesOf(this.#api, this.#repo, pullRequest));
  }

  async authorOf(commit: string): Promise<string | undefined> {
    const brief = query({ stat: false, files: false, verification: false });
    const path = this.#repo + route`/git/commits/${commit}` + brief;
    return (await this.#api.get<{ author: GiteaUser | null }>(path)).author?.login;
  }

  startBranch(branch: string, parent: string, change: Change): Promise<void> {
    return this.#branches.start(branch, parent, change);
  }

  extendBranch(branch: string, change: Change): Promise<void> {
    return this.#branches.extend(branch, change);
  }

  deleteBranch(branch: string): Promise<void> {
    return this.#branches.delete(branch);
  }

  async open(branch: string, { title, body }: PullRequestText): Promise<PullRequest> {
    const pull = { head: branch, base: this.#base, title, body };
    return pullRequestIn(await this.#api.send<GiteaPull>('POST', `${this.#repo}/pulls`, pull));
  }

  async edit({ number }: PullRequest, { title, body }: PullRequestText): Promise<void> {
    await this.#api.send('PATCH', `${this.#repo}/pulls/${number}`, { title, body });
  }

  async close({ number }: PullRequest): Promise<void> {
    await this.#api.send('PATCH', `${this.#repo}/pulls/${number}`, { state: 'closed' });
  }

  async commentsOn({ number }: PullRequest): Promise<Comment[]> {
    const comments = await this.#api.list<{ id: number; user: GiteaUser | null; body: string }>(
      `${this.#repo}/issues/${number}/comments`,
    );
    return comments.map(({ id, user, body }) => ({ id, author: user?.login ?? '', body }));
  }

  async comment({ number }: PullRequest, body: string): Promise<void> {
    await this.#api.send('POST', `${this.#repo}/issues/${number}/comments`, { body });
  }

  async editComment(_: PullRequest, { id }: Comment, body: string): Promise<void> {
    await this.#api.send('PATCH', `${this.#repo}/issues/comments/${id}`, { body });
  }

  async statusesOf(commit: string): Promise<CommitStatus[]> {
    // The default order is by the second, and ties could slip between two pages.
    const path = this.#repo + route`/statuses/${commit}` + query({ sort: 'highestindex', ...PAGE });
    return latestOfEachContext((await this.#api.list<GiteaStatus>(path)).map(statusIn));
  }

  async setStatus(commit: string, { url, ...status }: CommitStatus): Promise<void> {
    await this.#api.send('POST', this.#repo + route`/statuses/${commit}`, { ...status, target_url: url });
  }

  disconnect(): void {
    this.#api.disconnect();
  }

  #pull(number: number): Promise<GiteaPull> {
    return this.#api.get(`${this.#repo}/pulls/${number}`);
  }

  #comesFrom(branch: string, { head, base }: GiteaPull): boolean {
    return head.label === branch && head.repo_id === base.repo_id && base.label === this.#base;
  }

  /** Gitea cannot filter by branch, so this reads the list from its newest end, down to what it has seen. */
  async #newestFrom(branch: string, known: number): Promise<number> {
    const earlier = this.#searched.get(branch) ?? { newest: known, through: known };
    let { newest, through } = earlier;
    for await (const pull of this.#api.each<GiteaPull>(
      `${this.#repo}/pulls${query({ state: 'all', limit: 20 })}`,
    )) {
      if (pull.number <= earlier.through) break;
      through = Math.max(through, pull.number);
      if (!this.#comesFrom(branch, pull)) continue;
      newest = pull.number;
      break;
    }
    this.#searched.set(branch, { newest, through });
    return newest;
  }

  /** `head.sha` follows the branch even after the merge. The pull request's own ref stays where it was merged. */
  async #withHeadAsMerged(pull: GiteaPull): Promise<PullRequest> {
    if (!pull.merged) return pullRequestIn(pull);
    type Ref = { ref: string; object: { sha: string } };
    const name = `refs/pull/${pull.number}/head`;
    const refs = [await this.#api.get<Ref | Ref[]>(`${this.#repo}/git/${name}`)].flat();
    const head = refs.find(({ ref }) => ref === name)?.object.sha;
    if (head === undefined) throw new ForgeError(404, `${name} is gone, so the merged head is unknown`);
    return { ...pullRequestIn(pull), head };
  }
}
