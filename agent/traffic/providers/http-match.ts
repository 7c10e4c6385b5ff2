import type { PathMatch, ValueMatch } from '../../../schemas/types/release.js';
import { type Fields, fieldsAt, listAt, textAt } from '../../manifests/data.js';
import { isEveryPath } from './conditions.js';

/** A match of an HTTPRoute, with its defaults filled in. Other fields, such as `method`, pass through. */
export interface HttpMatch extends Fields {
  path: PathMatch;
  headers: ValueMatch[];
  queryParams: ValueMatch[];
}

/** No request meets both; or some may, but no one match can say which. */
export type NoIntersection = 'disjoint' | 'unknown';

export function readMatch(match: unknown): HttpMatch {
  const values = (field: string): ValueMatch[] =>
    listAt(match, field).map((item) => ({
      name: textAt(item, 'name') ?? '',
      type: textAt(item, 'type') === 'RegularExpression' ? 'RegularExpression' : 'Exact',
      value: textAt(item, 'value') ?? '',
    }));
  const type = textAt(match, 'path', 'type');
  return {
    ...fieldsAt(match),
    path: {
      type: type === 'Exact' || type === 'RegularExpression' ? type : 'PathPrefix',
      value: textAt(match, 'path', 'value') ?? '/',
    },
    headers: values('headers'),
    queryParams: values('queryParams'),
  };
}

export function printMatch({ headers, queryParams, ...rest }: HttpMatch): Fields {
  return { ...rest, ...(headers.length > 0 && { headers }), ...(queryParams.length > 0 && { queryParams }) };
}

/** The match for the requests that meet both. Where `right` adds nothing, it equals `left`. */
export function intersect(left: HttpMatch, right: HttpMatch): HttpMatch | NoIntersection {
  const path = bothPaths(left.path, right.path);
  const headers = bothValues(left.headers, right.headers, (name) => name.toLowerCase());
  const queryParams = bothValues(left.queryParams, right.queryParams, (name) => name);
  const method = left.method ?? right.method;
  if ((right.method ?? method) !== method || [path, headers, queryParams].includes('disjoint'))
    return 'disjoint';
  if (typeof path === 'string' || typeof headers === 'string' || typeof queryParams === 'string')
    return 'unknown';
  return { ...left, ...(method !== undefined && { method }), path, headers, queryParams };
}

function bothPaths(left: PathMatch, right: PathMatch): PathMatch | NoIntersection {
  if (contains(right, left)) return left;
  if (contains(left, right)) return right;
  return [left.type, right.type].includes('RegularExpression') ? 'unknown' : 'disjoint';
}

function contains(wide: PathMatch, narrow: PathMatch): boolean {
  if (isEveryPath(wide) || (wide.type === narrow.type && wide.value === narrow.value)) return true;
  if (wide.type !== 'PathPrefix' || narrow.type === 'RegularExpression') return false;
  return `${narrow.value}/`.startsWith(wide.value.replace(/\/?$/, '/'));
}

/** A match may name a header or parameter only once. */
function bothValues(
  left: ValueMatch[],
  right: ValueMatch[],
  keyOf: (name: string) => string,
): ValueMatch[] | NoIntersection {
  const all = [...left];
  let isUnknown = false;
  for (const item of right) {
    const twin = all.find(({ name }) => keyOf(name) === keyOf(item.name));
    if (twin === undefined) all.push(item);
    else if (twin.type === item.type && twin.value === item.value) continue;
    else if (twin.type === 'Exact' && item.type === 'Exact') return 'disjoint';
    else isUnknown = true;
  }
  return isUnknown ? 'unknown' : all;
}
