import type { SourceFile } from './declaration.js';
import type { ManifestFile } from './read-file.js';
import { SourceText } from './source-text.js';
import { decode } from './yaml/decode.js';

/** Its errors lie in the files that went in, but it is the kustomization's folder that they freeze. */
export function readFailedBuild({ path, built }: SourceFile): ManifestFile | undefined {
  if (!built?.failure) return undefined;
  const { errors, text, strayGates } = built.failure;
  const source = new SourceText(path, '', built.origins);
  for (const error of errors) source.add(error);
  const unread = [
    { file: path, text, gatesOnlyItself: true },
    ...strayGates.map((gate) => ({ file: path, text: gate })),
  ];
  return { source, manifests: [], unread, skipped: false };
}

/** A Rollout that was left out of `resources` gates nothing, which must not pass in silence. */
export function readUnused({ path, content, isUnused }: SourceFile): ManifestFile | undefined {
  if (!isUnused) return undefined;
  const source = new SourceText(path, '', new Map());
  if (/\bapiVersion\b/.test(decode(content).text))
    source.report('warning', 0, "is not applied: it is in a kustomization's folder, and no build uses it");
  return { source, manifests: [], unread: [], skipped: true };
}
