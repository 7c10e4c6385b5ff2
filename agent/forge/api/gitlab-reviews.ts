import type { Review } from '../forge.js';
import { afterBaseChanges } from './adapter.js';
import type { GitLabNote, GitLabUser } from './gitlab-records.js';

export interface GitLabApproval {
  user: GitLabUser;
  /** Older versions leave it out. */
  approved_at?: string;
}

/** GitLab makes one whenever a merge request's diff changes. */
export interface GitLabVersion {
  head_commit_sha: string | null;
  created_at: string;
}

export interface ReviewTraces {
  /** Those that stand. A revoked or reset one is gone from here. */
  approvals: GitLabApproval[];
  versions: GitLabVersion[];
  /** Oldest first. */
  notes: GitLabNote[];
  now: number;
}

export type Standing = Omit<Review, 'reviewer' | 'official'> & { user: GitLabUser };

const APPROVED = 'approved this merge request';
const REQUESTED_CHANGES = 'requested changes';
/** GitLab retargets by itself when the target branch is deleted, and has had two wordings for that. */
const RETARGETED = [
  /^changed target branch from /,
  /^changed automatically target branch to /,
  /^deleted the .+ branch\. This merge request now targets /,
];

/** GitLab keeps no list of reviews, so this gives each reviewer's last word, oldest first. */
export function standingsIn({ approvals, versions, notes, now }: ReviewTraces): Standing[] {
  const standings = standingsByNotes(notes);
  const baseChanges = notes
    .filter(({ system, body }) => system && RETARGETED.some((wording) => wording.test(body)))
    .map(({ created_at }) => created_at);
  for (const { user, approved_at } of approvals) {
    const exactly = approved_at ? Date.parse(approved_at) : undefined;
    const noted = standings.get(user.id);
    const at = exactly ?? noted?.at ?? now;
    if (noted?.verdict === 'changesRequested' && noted.at >= at) continue;
    // Without `approved_at`, `at` may be late, so it cannot show that the approval followed a change of base.
    const commit =
      exactly === undefined && baseChanges.length > 0 ? undefined : headShownAt(exactly, versions);
    standings.set(user.id, { user, verdict: 'approved', commit, at });
  }
  return afterBaseChanges([...standings.values()], baseChanges).sort((one, other) => one.at - other.at);
}

/** A note cannot show that its approval still stands, so here none does. */
function standingsByNotes(notes: GitLabNote[]): Map<number, Standing> {
  const standings = new Map<number, Standing>();
  for (const { system, body, author: user, created_at } of notes) {
    if (!system || (body !== APPROVED && body !== REQUESTED_CHANGES)) continue;
    const verdict = body === APPROVED ? 'dismissed' : 'changesRequested';
    standings.set(user.id, { user, verdict, commit: undefined, at: Date.parse(created_at) });
  }
  return standings;
}

/**
 * An approval names no commit, and may survive a push. What it approved is the version that GitLab showed at that
 * moment: the last one made before it. The time of the "approved" note cannot stand in for the moment, because a
 * background job writes the note, perhaps after the next push. So without `approved_at` every version is a
 * candidate, as is one made in the same instant, and the head is known only if all candidates agree.
 */
function headShownAt(moment: number | undefined, versions: GitLabVersion[]): string | undefined {
  const dated = versions.map(({ head_commit_sha, created_at }) => ({
    head: head_commit_sha,
    at: Date.parse(created_at),
  }));
  const shownSince = Math.max(...dated.map(({ at }) => at).filter((at) => at < (moment ?? -Infinity)));
  const candidates = dated.filter(({ at }) => at >= shownSince && at <= (moment ?? Infinity));
  const [head, ...others] = new Set(candidates.map((version) => version.head));
  return others.length === 0 ? (head ?? undefined) : undefined;
}
