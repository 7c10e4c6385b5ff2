import { isWithin } from '../kustomize/tree.js';
import type { SourceFile } from '../manifests/declaration.js';
import { folderOf, isApprovalPath, isManifestPath } from '../manifests/manifest-path.js';

/**
 * Generated files, taken from two sides of a merge, that no one commit could hold: two were built from
 * different versions of a base, or one side added a plain manifest to a folder that the other began to build.
 */
export function clashingBuilds(files: SourceFile[]): string[] {
  const digests = new Map<string, Set<string>>();
  for (const [path, digest] of files.flatMap(({ built }) => [...(built?.inputs ?? [])]))
    digests.set(path, (digests.get(path) ?? new Set<string>()).add(digest));
  const plain = files.filter(
    ({ path, built, isUnused }) => !built && !isUnused && isManifestPath(path) && !isApprovalPath(path),
  );
  return files
    .filter(
      ({ path, built }) =>
        built &&
        ([...built.inputs.keys()].some((input) => digests.get(input)?.size !== 1) ||
          plain.some((file) => isWithin(folderOf(path), file.path))),
    )
    .map(({ path }) => path);
}
