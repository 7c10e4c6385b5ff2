import type { CommitStatus } from '../forge.js';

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

/** Asks until it has had one answer. */
export function remembered<Value>(ask: () => Promise<Value>): () => Promise<Value> {
  let known: Value | undefined;
  return async () => (known ??= await ask());
}
