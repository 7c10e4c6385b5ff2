import { posix } from 'node:path';
import { resembles } from '../manifests/spelling.js';
import type { Inputs } from './inputs.js';
import { isWithin } from './tree.js';

/** A kustomization under the synced folder. */
export interface Candidate {
  /** From the synced folder, through any links. */
  folder: string;
  inputs: Inputs;
}

/** Those that are applied by themselves: not a base, not a component, and not in another's folder. */
export function rootsAmong(candidates: Candidate[]): Candidate[] {
  const named = new Set(candidates.flatMap(({ inputs }) => [...inputs.named]));
  return candidates.filter(({ folder, inputs }) => {
    // Each member of a cycle is another's base, and one of them must tell of the error.
    if (inputs.loops) return true;
    const isNested = candidates.some((other) => other.folder !== folder && isWithin(other.folder, folder));
    const isComponent = inputs.kustomizations.get(inputs.folder)?.fields.kind === 'Component';
    return !isNested && !isComponent && !named.has(inputs.folder);
  });
}

/**
 * A broken kustomization that may have meant `root` as its base, which must then not be applied bare.
 * One that sets a namespace is taken to stand alone, unless the broken one seems to name it.
 */
export function possibleUserOf(root: Candidate, roots: Candidate[]): Candidate | undefined {
  const { folder, kustomizations } = root.inputs;
  const name = posix.basename(folder);
  const hasNamespace = Boolean(kustomizations.get(folder)?.fields.namespace);
  const mayName = (text: string): boolean =>
    !hasNamespace || text.split(/[^\w.-]+/).some((word) => word === name || resembles(word, name));
  return roots.find((other) => other !== root && other.inputs.looseEnds.some(mayName));
}
