import type { Match, PathMatch, ValueMatch } from '../../../schemas/types/release.js';
import { type Fields, fieldsAt, isSet, textAt, withoutKeys } from '../../manifests/data.js';
import { sameData } from '../../manifests/digest.js';
import { headersOf, isEveryPath } from './conditions.js';
import { refuse } from './provider.js';

/** Istio skips these among a match's headers. */
const ignoredHeaders = ['uri', 'scheme', 'method', 'authority'];

/** The matches for the requests that meet both a declared match and a step's. None, if no request can. */
export function narrowMatch(declared: Fields, wanted: Match): Fields[] {
  const named = headersOf(wanted).map((header) => ({ ...header, name: header.name.toLowerCase() }));
  const ignored = named.find(({ name }) => ignoredHeaders.includes(name));
  if (ignored !== undefined) refuse(`Istio ignores a header named ${ignored.name}`);
  const headers = bothValues(fieldsAt(declared, 'headers'), named);
  const queryParams = bothValues(fieldsAt(declared, 'queryParams'), wanted.queryParams ?? []);
  if (headers === undefined || queryParams === undefined) return [];
  const match = {
    ...declared,
    ...(isSet(headers) && { headers }),
    ...(isSet(queryParams) && { queryParams }),
  };
  return wanted.path === undefined || isEveryPath(wanted.path) ? [match] : withPath(match, wanted.path);
}

function withPath(match: Fields, { type, value }: PathMatch): Fields[] {
  const declared = sameData(match.uri, { prefix: '/' }) ? {} : fieldsAt(match, 'uri');
  if (match.ignoreUriCase === true && isSet(declared))
    refuse('a path cannot be added to a rule with ignoreUriCase');
  // Istio's prefix is one of characters; a PathPrefix is one of whole segments.
  const stem = value.replace(/\/$/, '');
  const uris = type === 'PathPrefix' ? [{ exact: stem }, { prefix: `${stem}/` }] : [stringMatch(type, value)];
  return uris.flatMap((wanted) => {
    const uri = both(declared, wanted, 'the path');
    return uri === undefined ? [] : { ...withoutKeys(match, ['ignoreUriCase']), uri };
  });
}

function bothValues(declared: Fields, wanted: ValueMatch[]): Fields | undefined {
  let all = declared;
  for (const { name, type, value } of wanted) {
    const test = both(fieldsAt(all, name), stringMatch(type, value), name);
    if (test === undefined) return undefined;
    all = { ...all, [name]: test };
  }
  return all;
}

function stringMatch(type: ValueMatch['type'], value: string): Fields {
  return type === 'Exact' ? { exact: value } : { regex: value };
}

function both(declared: Fields, wanted: Fields, subject: string): Fields | undefined {
  if (!isSet(declared) || sameData(declared, wanted) || startsWith(wanted, declared)) return wanted;
  if (startsWith(declared, wanted)) return declared;
  if ('regex' in declared || 'regex' in wanted)
    refuse(`one of its rules tests ${subject} too, and a pattern cannot be combined with another test`);
  return undefined;
}

function startsWith(narrow: Fields, wide: Fields): boolean {
  const prefix = textAt(wide, 'prefix');
  const text = textAt(narrow, 'exact') ?? textAt(narrow, 'prefix');
  return prefix !== undefined && text !== undefined && text.startsWith(prefix);
}
