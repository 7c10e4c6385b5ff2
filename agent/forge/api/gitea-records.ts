import type { PullRequest, Review } from '../forge.js';
import type { StatusRecord } from './adapter.js';

export interface GiteaUser {
  login: string;
}

export interface GiteaPull {
  number: number;
  html_url: string;
  title: string;
  body: string;
  state: 'open' | 'closed';
  user: GiteaUser | null;
  /** `label` is the branch's name. `ref` stops being that once the branch is deleted. */
  head: { label: string; sha: string; repo_id: number };
  base: { label: string; repo_id: number };
  merged: boolean;
  merged_at: string | null;
  merged_by: GiteaUser | null;
  merge_base: string;
  merge_commit_sha: string | null;
}

export interface GiteaReview {
  user: GiteaUser | null;
  state: string;
  commit_id: string;
  official: boolean;
  dismissed: boolean;
  submitted_at: string;
}

export interface GiteaStatus {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

const VERDICTS: Partial<Record<string, Review['verdict']>> = {
  APPROVED: 'approved',
  REQUEST_CHANGES: 'changesRequested',
};

export function pullRequestIn(pull: GiteaPull): PullRequest {
  const { number, title, body, head, base } = pull;
  return {
    number,
    title,
    body,
    url: pull.html_url,
    state: pull.merged ? 'merged' : pull.state,
    author: pull.user?.login ?? '',
    branch: head.label,
    head: head.sha,
    // One pushed to refs/for/ has no branch, and needs no more right to write than a fork does.
    fromFork: head.repo_id !== base.repo_id || head.label === '',
  };
}

export function reviewsIn(records: GiteaReview[]): Review[] {
  return records.flatMap(({ user, state, dismissed, official, commit_id, submitted_at }) => {
    const verdict = VERDICTS[state];
    if (!user || !verdict) return [];
    return {
      reviewer: user.login,
      verdict: dismissed ? 'dismissed' : verdict,
      commit: commit_id || undefined,
      official,
      at: Date.parse(submitted_at),
    };
  });
}

export function statusIn({ id, context, status, description, target_url }: GiteaStatus): StatusRecord {
  const state = status === 'pending' || status === 'success' ? status : 'failure';
  return { id, context, state, description, ...(target_url && { url: target_url }) };
}
