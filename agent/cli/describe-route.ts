import type { HeaderModifier, Match, Route, Routing, ValueMatch } from '../../schemas/types/release.js';
import { isCookie } from '../traffic/providers/conditions.js';
import { routesOf } from '../traffic/providers/index.js';

const pathVerbs = { PathPrefix: 'under', Exact: '=', RegularExpression: '~' };

export function describeRouting(routing: Routing): string {
  const routes = routesOf(routing).map(({ kind, name }) =>
    kind === 'Ingress' ? `${kind} ${name} (${routing.ingress?.classType ?? ''})` : `${kind} ${name}`,
  );
  return `routes Service ${routing.service} through ${routes.join(', ')}`;
}

/** Which requests reach a step's new pods. */
export function describeRoute(route: Route | undefined): string[] {
  if (route === undefined) return ['traffic: follows the pod counts'];
  const { weight = 0, matches = [], headerModifier } = route;
  const parts = matches.map((match) => `requests with ${describeMatch(match)}`);
  if (weight > 0) parts.push(`${weight}% of ${matches.length > 0 ? 'the rest' : 'the requests'}`);
  return [
    `traffic: ${parts.join('; ') || 'none'}`,
    ...(headerModifier ? [`headers: ${describeChanges(headerModifier)}`] : []),
  ];
}

function describeMatch({ headers = [], queryParams = [], path }: Match): string {
  return [
    ...(path ? [`path ${pathVerbs[path.type]} ${path.value}`] : []),
    ...headers.map((header) =>
      isCookie(header) ? `cookie ${header.value} = always` : `header ${tested(header)}`,
    ),
    ...queryParams.map((parameter) => `query ${tested(parameter)}`),
  ].join(' and ');
}

function tested({ name, type, value }: ValueMatch): string {
  return `${name} ${type === 'Exact' ? '=' : '~'} ${value}`;
}

function describeChanges({ set = [], add = [], remove = [] }: HeaderModifier): string {
  return [
    ...set.map(({ name, value }) => `set ${name} = ${value}`),
    ...add.map(({ name, value }) => `add ${name} = ${value}`),
    ...remove.map((name) => `remove ${name}`),
  ].join('; ');
}
