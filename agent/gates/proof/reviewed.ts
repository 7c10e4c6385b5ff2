import type { Stretch } from '../../history/history.js';
import { type Proven, type Refused, short } from './finding.js';
import { TOO_OLD } from './signed.js';
import type { Merge } from './witness.js';

export function provenBy({ commit, pullRequest }: Merge, by: string[]): Proven {
  return { proof: { by, commit, pullRequest: pullRequest.url }, at: pullRequest.mergedAt };
}

export function withoutPullRequest({ origin }: Stretch): Refused {
  if (!origin) return TOO_OLD;
  return { refusal: `commit ${short(origin.id)} did not come by a merged pull request`, mayBeEarly: true };
}
