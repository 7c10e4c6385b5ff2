import type { CommitStatus, Review } from '../forge.js';

/** The repository on a forge, and the branch that the agent follows. */
export interface Target {
  project: string;
  branch: string;
}

export interface StatusRecord extends CommitStatus {
  /** Grows with time. */
  id: number;
}

export function latestOfEachContext(records: StatusRecord[]): CommitStatus[] {
  const oldestFirst = records.toSorted((one, other) => one.id - other.id);
  return [...new Map(oldestFirst.map(({ id, ...status }) => [status.context, status])).values()];
}

/**
 * Takes the commit from each review that is not known to follow every change of base branch. A tie is not: clocks may
 * count whole seconds. Read the changes after the reviews, so that none in between is missed.
 */
export function afterBaseChanges<Given extends Pick<Review, 'commit' | 'at'>>(
  reviews: Given[],
  changedAt: string[],
): Given[] {
  const last = Math.max(...changedAt.map((time) => Date.parse(time)));
  return reviews.map((review) => (review.at > last ? review : { ...review, commit: undefined }));
}

/** Asks until it has had one answer. */
export function remembered<Value>(ask: () => Promise<Value>): () => Promise<Value> {
  let known: Value | undefined;
  return async () => (known ??= await ask());
}
