import type { ApprovalSpec, Gates, ReleaseSpec } from '../../schemas/types/release.js';
import type { Archive, CommitRecord } from '../git/archive.js';
import type { Declaration } from '../manifests/declaration.js';
import { sameData } from '../manifests/digest.js';
import { isApprovalPath } from '../manifests/manifest-path.js';
import { readDeclaration } from '../manifests/read-declaration.js';
import { Memo } from './memo.js';

/** The unbroken line of commits that carry one value. */
export interface Stretch {
  /** Newest first. */
  commits: CommitRecord[];
  /** The last of them, which made the value. Undefined if the line is too long to follow. */
  origin: CommitRecord | undefined;
}

/** How a workload got from one revision to the next. */
export interface Past {
  /** The commits that changed its revision, newest first, each as the stretch that it began. */
  changes: Stretch[];
  /** The newest commit that declared the earlier revision, if that is within reach. */
  before: string | undefined;
}

interface Outline {
  revision: string | undefined;
  /** Undefined while the workload is undeclared or cannot be read. */
  gates: Gates | undefined;
}

export const LONGEST_STRETCH = 200;
const MOST_CHANGES = 20;
const REMEMBERED_VALUES = 20_000;
/** A pull request's merge, its parent, its base and its head, for all the workloads that it touches. */
const REMEMBERED_COMMITS = 4;

export function gatesOf({ rollout, paused, policy }: Gates): Gates {
  return { rollout, paused, policy };
}

/** What past commits declared. */
export class History {
  readonly archive: Archive;
  readonly #declarations = new Memo<Declaration['workloads']>(REMEMBERED_COMMITS);
  readonly #outlines = new Memo<Outline>(REMEMBERED_VALUES);
  readonly #approvals = new Memo<ApprovalSpec | undefined>(REMEMBERED_VALUES);

  constructor(archive: Archive) {
    this.archive = archive;
  }

  async specAt(commit: string, key: string): Promise<ReleaseSpec | undefined> {
    const workloads = await this.#declarations.get(
      commit,
      async () => readDeclaration(await this.archive.files(commit)).workloads,
    );
    return workloads.find((workload) => workload.key === key)?.spec;
  }

  async gatesAt(commit: string, key: string): Promise<Gates | undefined> {
    return (await this.#outlineAt(commit, key)).gates;
  }

  approvalAt(commit: string, key: string): Promise<ApprovalSpec | undefined> {
    return this.#approvals.get(`${commit} ${key}`, async () => {
      const files = (await this.archive.files(commit)).filter(({ path }) => isApprovalPath(path));
      return readDeclaration(files).approvals.get(key);
    });
  }

  /** At a merge it follows the first parent that has the value, as `git log` does for a file. */
  async stretchFrom(start: string, valueAt: (commit: string) => Promise<unknown>): Promise<Stretch> {
    const value = await valueAt(start);
    const heirOf = async ({ parents }: CommitRecord): Promise<string | undefined> => {
      for (const parent of parents) if (sameData(await valueAt(parent), value)) return parent;
      return undefined;
    };
    const commits: CommitRecord[] = [];
    for (let id: string | undefined = start; id !== undefined;) {
      if (commits.length === LONGEST_STRETCH) return { commits, origin: undefined };
      const commit = await this.archive.commit(id);
      commits.push(commit);
      id = await heirOf(commit);
    }
    return { commits, origin: commits.at(-1) };
  }

  async pastOf(key: string, start: string, earlierRevision: string | undefined): Promise<Past> {
    const revisionAt = async (commit: string): Promise<string | undefined> =>
      (await this.#outlineAt(commit, key)).revision;
    const changes: Stretch[] = [];
    for (let id: string | undefined = start; id !== undefined && changes.length < MOST_CHANGES;) {
      const revision = await revisionAt(id);
      if (revision === earlierRevision) return { changes, before: id };
      const stretch = await this.stretchFrom(id, revisionAt);
      if (revision !== undefined) changes.push(stretch);
      id = stretch.origin?.parents[0];
    }
    return { changes, before: undefined };
  }

  #outlineAt(commit: string, key: string): Promise<Outline> {
    return this.#outlines.get(`${commit} ${key}`, async () => {
      const spec = await this.specAt(commit, key);
      return { revision: spec?.revision, gates: spec && gatesOf(spec) };
    });
  }
}
