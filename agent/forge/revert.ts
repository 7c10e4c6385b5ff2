import { isDeepStrictEqual } from 'node:util';
import type { ReleaseSpec } from '../../schemas/types/release.js';
import type { Declaration, SourceFile } from '../manifests/declaration.js';
import { readDeclaration } from '../manifests/read-declaration.js';
import { splitSubsets, splitWorkload } from './revert/revised-parts.js';
import { findDocument, withDocument } from './revert/document.js';
import { restoreDocument } from './revert/restore-document.js';

export interface RevertInput {
  namespace: string;
  name: string;
  stableRevision: string;
  tip: SourceFile[];
  /** The newest commit that declared the stable revision. */
  lastStable: SourceFile[];
}

export type Revert = { files: Map<string, Uint8Array | null> } | { unsafe: string };

/** The files to change so that the tip declares the stable revision again, and otherwise just what it does now. */
export function revertOf(input: RevertInput): Revert {
  const revert = restoration(input);
  // Writing would replace the link, and writing behind it would reach whoever else links to it.
  const linked =
    'files' in revert && input.tip.find(({ path, isLinked }) => isLinked && revert.files.has(path));
  return linked ? { unsafe: `${linked.path} is reached through a symbolic link` } : revert;
}

function restoration(input: RevertInput): Revert {
  const { namespace, name, stableRevision, tip, lastStable } = input;
  const key = `${namespace}/${name}`;
  const before = readDeclaration(tip);
  const revision = revisionIn(before, key);
  if (revision === undefined)
    return { unsafe: 'git no longer declares the workload, or its folder is frozen' };
  if (revision === stableRevision) return { unsafe: 'git already declares the stable revision' };
  if (revisionIn(readDeclaration(lastStable), key) !== stableRevision) {
    return { unsafe: 'the earlier commit does not declare the stable revision' };
  }

  let files = tip;
  for (const role of ['workload', 'spread'] as const) {
    const document = findDocument(files, key, role);
    if (!document) continue;
    const stable = findDocument(lastStable, key, role);
    const built = [document.file, stable?.file].find((file) => file?.built);
    if (built) return { unsafe: `it is built by ${built.path}; revert the commit that changed it` };
    const text = restoreDocument(document, stable, role);
    if (text === undefined) return { unsafe: `the change cannot be undone alone in ${document.file.path}` };
    if (text !== document.text)
      files = files.map((file) => (file === document.file ? withDocument(document, text) : file));
  }

  const unsafe = objectionTo(readDeclaration(files), before, key, stableRevision);
  if (unsafe !== undefined) return { unsafe };
  return {
    files: new Map(
      files.filter((file, index) => file !== tip[index]).map(({ path, content }) => [path, content]),
    ),
  };
}

function objectionTo(
  after: Declaration,
  before: Declaration,
  key: string,
  stable: string,
): string | undefined {
  const revision = revisionIn(after, key);
  if (revision === undefined) return 'the stable template does not fit what git declares now';
  if (revision !== stable)
    return 'the stable revision depends on a Rollout or a spread that has changed since';
  if (isDeepStrictEqual(allButRevision(after, key), allButRevision(before, key))) return undefined;
  return 'undoing the change would alter more than the revision';
}

function revisionIn({ workloads }: Declaration, key: string): string | undefined {
  return workloads.find((workload) => workload.key === key)?.spec.revision;
}

/** Without line numbers, which an edit moves, in messages too. */
function allButRevision(
  { objects, workloads, problems, withheld, ...rest }: Declaration,
  key: string,
): unknown {
  return {
    ...rest,
    objects: objects.map(({ object }) => object),
    workloads: workloads.map((workload) => (workload.key === key ? unrevised(workload.spec) : workload.spec)),
    withheld: [...withheld.keys()],
    errors: problems
      .filter(({ severity }) => severity === 'error')
      .map(({ file, message }) => [file, message.replace(/:\d+/g, '')]),
  };
}

function unrevised({ revision, rolloutId, deployment, subsets, ...rest }: ReleaseSpec): unknown {
  return { ...rest, deployment: splitWorkload(deployment).rest, subsets: splitSubsets(subsets).rest };
}
