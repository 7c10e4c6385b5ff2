import { type Fields, isFields, isList, mapFields, valueAt } from '../manifests/data.js';
import { sameData } from '../manifests/digest.js';
import { resembles } from '../manifests/spelling.js';

/** Any other field of a Secret is hidden, since a misspelt `stringData` is as secret as the real one. */
const OPEN_FIELDS = ['apiVersion', 'kind', 'type', 'immutable'];
/** Not annotations: several tools keep a copy of the whole object in one. */
const OPEN_METADATA = ['name', 'namespace', 'labels'];

/**
 * `value` without the values of any Secret in it, also of one that another object wraps. A value that differs
 * from the one in `earlier` gets another stand-in, so that a diff shows which keys change and nothing more.
 */
export function concealSecrets(value: unknown, earlier?: unknown): unknown {
  if (isList(value))
    return value.map((item, index) => concealSecrets(item, isList(earlier) ? earlier[index] : undefined));
  if (!isFields(value)) return value;
  const isSecret = looksLikeSecret(value);
  return mapFields(value, (member, key) => {
    const former = valueAt(earlier, key);
    if (isSecret && key === 'metadata' && isFields(member)) return concealMetadata(member, former);
    const isHidden = isSecret ? !OPEN_FIELDS.includes(key) : key === 'stringData';
    return isHidden ? keysOnly(member, former) : concealSecrets(member, former);
  });
}

/** A reference to a Secret has its kind too, but none of these fields. */
function looksLikeSecret(fields: Fields): boolean {
  const hasBody = ['metadata', 'data', 'stringData'].some((key) => key in fields);
  return hasBody && typeof fields.kind === 'string' && resembles(fields.kind, 'Secret');
}

function concealMetadata(metadata: Fields, earlier: unknown): Fields {
  return mapFields(metadata, (member, key) =>
    OPEN_METADATA.includes(key) ? member : keysOnly(member, valueAt(earlier, key)),
  );
}

function keysOnly(value: unknown, earlier: unknown): unknown {
  return isFields(value)
    ? mapFields(value, (member, key) => standIn(member, valueAt(earlier, key)))
    : standIn(value, earlier);
}

function standIn(value: unknown, earlier: unknown): string | undefined {
  // In `{password:hunter2}` or `{password: hun,ter2}`, YAML takes a piece of the secret for a key without a value.
  if (value === null) return undefined;
  return earlier === undefined || sameData(value, earlier) ? '(hidden)' : '(hidden, changed)';
}
