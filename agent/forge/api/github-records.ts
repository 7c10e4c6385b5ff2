import type { PullRequest, Review } from '../forge.js';
import type { StatusRecord } from './adapter.js';

/** Version 2026-03-10 drops `merge_commit_sha`, which ties a commit to its pull request. */
export const GITHUB_HEADERS = { Accept: 'application/vnd.github+json', 'X-GitHub-Api-Version': '2022-11-28' };

export interface GitHubUser {
  login: string;
}

export interface GitHubPull {
  number: number;
  html_url: string;
  title: string;
  body: string | null;
  state: 'open' | 'closed';
  user: GitHubUser | null;
  /** `sha` stops following the branch when the pull request ends. `repo` is null for a deleted fork. */
  head: { ref: string; sha: string; repo: { id: number } | null };
  base: { ref: string; sha: string; repo: { id: number } };
  merged_at: string | null;
  /** Left out of lists. */
  merged_by?: GitHubUser | null;
  /** Until the merge, a trial merge's. Then the base branch's new tip, in every style. */
  merge_commit_sha: string | null;
}

export interface GitHubReview {
  user: GitHubUser | null;
  state: string;
  commit_id: string | null;
  submitted_at?: string;
}

export interface GitHubEvent {
  event: string;
  created_at: string;
}

export interface GitHubStatus {
  id: number;
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

const VERDICTS: Partial<Record<string, Review['verdict']>> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changesRequested',
  DISMISSED: 'dismissed',
};

/** GitHub makes the second itself, when the base branch is merged and deleted. */
const BASE_CHANGES = new Set(['base_ref_changed', 'automatic_base_change_succeeded']);

export function pullRequestIn(pull: GitHubPull): PullRequest {
  const { number, title, body, head, base } = pull;
  return {
    number,
    title,
    body: body ?? '',
    url: pull.html_url,
    state: pull.merged_at ? 'merged' : pull.state,
    author: pull.user?.login ?? '',
    branch: head.ref,
    head: head.sha,
    fromFork: head.repo?.id !== base.repo.id,
  };
}

/** GitHub lists reviews in the order in which they were begun, not sent. */
export function reviewsIn(records: GitHubReview[]): Omit<Review, 'official'>[] {
  return records
    .flatMap(({ user, state, commit_id, submitted_at }) => {
      const verdict = VERDICTS[state];
      if (!user || !verdict || !submitted_at) return [];
      return { reviewer: user.login, verdict, commit: commit_id ?? undefined, at: Date.parse(submitted_at) };
    })
    .sort((one, other) => one.at - other.at);
}

export function baseChangesIn(events: GitHubEvent[]): string[] {
  return events.filter(({ event }) => BASE_CHANGES.has(event)).map(({ created_at }) => created_at);
}

export function statusIn({ id, context, state, description, target_url }: GitHubStatus): StatusRecord {
  return {
    id,
    context,
    state: state === 'pending' || state === 'success' ? state : 'failure',
    description: description ?? '',
    ...(target_url && { url: target_url }),
  };
}
