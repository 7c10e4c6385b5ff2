import type { Match, ValueMatch } from '../../../schemas/types/release.js';
import { type Fields, fieldsAt, isList, listAt, textAt } from '../../manifests/data.js';
import { headersOf, isEveryPath } from './conditions.js';
import type { IngressPath } from './ingress-paths.js';
import { refuse } from './provider.js';

// Quotas of an Application Load Balancer.
const MOST_VALUES = 5;
const LONGEST_VALUE = 128;
const LONGEST_HEADER_NAME = 40;

/** The conditions of a listener rule for those of a path's requests that meet a match. */
export function conditionsFor(match: Match, declared: unknown[], at: IngressPath): unknown[] {
  // The controller would add a path to the rule's own as an alternative.
  if (!isEveryPath(match.path)) refuse('its class cannot match a path');
  const conditions = [
    ...declared,
    ...headersOf(match).map(byHeader),
    ...(match.queryParams ?? []).map(byQuery),
  ];
  const values = conditions.flatMap(valuesOf).length + valuesOfPath(at);
  if (values > MOST_VALUES)
    refuse(`with its host and path a rule would test ${values} values, and an ALB allows ${MOST_VALUES}`);
  return conditions;
}

function byHeader(header: ValueMatch): Fields {
  if (header.name.length > LONGEST_HEADER_NAME || header.name.includes('*') || /^host$/i.test(header.name))
    refuse(`an ALB cannot test a header named ${header.name}`);
  const values = { [header.type === 'Exact' ? 'values' : 'regexValues']: [valueOf(header)] };
  return { field: 'http-header', httpHeaderConfig: { httpHeaderName: header.name, ...values } };
}

function byQuery(query: ValueMatch): Fields {
  if (query.type !== 'Exact') refuse('an ALB cannot match a query parameter by a pattern');
  if (query.name.includes('*')) refuse(`an ALB reads the * in ${query.name} as a wildcard`);
  return {
    field: 'query-string',
    queryStringConfig: { values: [{ key: query.name, value: valueOf(query) }] },
  };
}

function valueOf({ name, type, value }: ValueMatch): string {
  if (value.length > LONGEST_VALUE) refuse(`an ALB compares at most ${LONGEST_VALUE} characters of ${name}`);
  if (type === 'Exact' && /[*?]/.test(value))
    refuse(`an ALB reads * and ? in the value of ${name} as wildcards`);
  return value;
}

function valuesOf(condition: unknown): unknown[] {
  return Object.values(fieldsAt(condition)).flatMap((config) =>
    isList(config) ? config : [...listAt(config, 'values'), ...listAt(config, 'regexValues')],
  );
}

/** The controller writes a Prefix as two patterns, `/a` and `/a/*`. */
function valuesOfPath({ host, path }: IngressPath): number {
  const isDoubled = path.pathType === 'Prefix' && textAt(path, 'path') !== '/';
  return (host === '' ? 0 : 1) + (isDoubled ? 2 : 1);
}
