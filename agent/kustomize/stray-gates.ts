import { textAt } from '../manifests/data.js';
import { inputDocuments } from './input-documents.js';

const REFERENCES = [['workloadRef'], ['objectRef', 'workloadRef'], ['targetRef']];

/**
 * The text of what, among the files of a failed build, may gate a workload that is declared elsewhere.
 * A gate whose workload is in the same build is frozen with it, and must not hold up another overlay's namesake.
 */
export function strayGates(files: Uint8Array[]): string[] {
  const read = files.map((content) => inputDocuments('', content));
  const objects = read.flatMap(({ documents }) => documents.map(({ value }) => value));
  const own = new Set(
    objects
      .filter((object) => ['Deployment', 'CloneSet'].includes(textAt(object, 'kind') ?? ''))
      .map((object) => textAt(object, 'metadata', 'name')),
  );
  const strays = objects.flatMap((object) => {
    const target = targetOf(object);
    return target === undefined || own.has(target) ? [] : [`${textAt(object, 'kind') ?? ''} ${target}`];
  });
  const unparsed = read
    .flatMap(({ broken }) => broken)
    .filter((text) => /Rollout|WorkloadSpread|ReleasePolicy|workloadRef/.test(text))
    .filter((text) => !text.split(/[^\w.-]+/).some((word) => own.has(word)));
  return [...strays, ...unparsed];
}

function targetOf(object: unknown): string | undefined {
  const kind = textAt(object, 'kind');
  if (kind === 'ReleasePolicy') return textAt(object, 'metadata', 'name');
  if (kind !== 'Rollout' && kind !== 'WorkloadSpread') return undefined;
  return REFERENCES.map((path) => textAt(object, 'spec', ...path, 'name')).find(Boolean);
}
