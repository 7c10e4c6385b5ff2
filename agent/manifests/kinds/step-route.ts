import type { HeaderModifier, Match, PathMatch, Route, ValueMatch } from '../../../schemas/types/release.js';
import type { RequestMatch, RolloutStep } from '../../../schemas/types/rollout.js';
import { isCookie } from '../../traffic/providers/conditions.js';
import { changedNames } from '../../traffic/providers/header-changes.js';
import { isSet } from '../data.js';
import type { Place } from '../place.js';
import { figureOf } from './amount.js';
import { checkUnique } from './pod-template.js';
import type { StepContext } from './rollout-steps.js';
import { refuseMisplaced } from './versions.js';

const maxMatches = 16;
const token = /^[\w!#$%&'*+.^`|~-]+$/;
/** What Gateway API, whose matches Kruise borrows, allows in a path that is not a pattern. */
const plainPath = /^(?!.*(?:\/\/|\/\.\.?(?:\/|$)|%2f))\/(?:[\w/.~!$&'()*+,;=:@-]|%[\da-f]{2})*$/i;

export function routingFieldsOf({ traffic, weight, matches }: RolloutStep): string[] {
  const present = { traffic: traffic !== undefined, weight: weight !== undefined, matches: isSet(matches) };
  return Object.entries(present).flatMap(([field, isPresent]) => (isPresent ? [field] : []));
}

/** The step's route with its defaults, if it has one and the Rollout has routings. Checked either way. */
export function readRoute(step: RolloutStep, context: StepContext, place: Place): Route | undefined {
  const weight = readWeight(step, context, place);
  const written = step.matches ?? [];
  if (context.version === 'v1beta1' && written.length > maxMatches)
    place.at('matches').error(`may hold at most ${maxMatches} items`);
  const matches = written.map((match, index) => readMatch(match, context, place.at('matches', index)));
  const headerModifier = readModifier(step.requestHeaderModifier ?? {}, place.at('requestHeaderModifier'));
  if (!context.hasRoutings || routingFieldsOf(step).length === 0) return undefined;
  return {
    ...(weight !== undefined && { weight }),
    ...(isSet(matches) && { matches }),
    ...(isSet(headerModifier) && { headerModifier }),
  };
}

function readWeight(
  { traffic, weight }: RolloutStep,
  context: StepContext,
  place: Place,
): number | undefined {
  if (traffic === undefined) return weight;
  const least = context.isBlueGreen ? 0 : 1;
  const figure = figureOf(traffic);
  if (figure < least || figure > 100) place.at('traffic').error(`must be from ${least}% to 100%`);
  return Math.min(figure, 100);
}

function readMatch(match: RequestMatch, { version, hasRoutings }: StepContext, place: Place): Match {
  if (version === 'v1alpha1')
    refuseMisplaced(match, { path: 'use v1beta1', queryParams: 'use v1beta1' }, place);
  const headers = readValues(match.headers ?? [], place.at('headers'));
  const queryParams = readValues(match.queryParams ?? [], place.at('queryParams'));
  const named = headers.map(({ name }) => ({ name: name.toLowerCase() }));
  checkUnique(named, ['name'], place.at('headers'));
  checkUnique(queryParams, ['name'], place.at('queryParams'));
  headers.forEach((header, index) => {
    if (isCookie(header) && !token.test(header.value))
      place.at('headers', index, 'value').error('must be the name of a cookie');
  });
  const read = {
    ...(isSet(headers) && { headers }),
    ...(isSet(queryParams) && { queryParams }),
    ...(match.path && { path: readPath(match.path, place.at('path', 'value')) }),
  };
  if (hasRoutings && !isSet(read)) place.error('has no condition; to route every request, write traffic');
  return read;
}

function readValues(written: NonNullable<RequestMatch['headers']>, place: Place): ValueMatch[] {
  return written.map(({ name, value, type = 'Exact' }, index) => {
    checkText(value, place.at(index, 'value'));
    return { name, value, type };
  });
}

function readPath({ type = 'PathPrefix', value = '/' }: Partial<PathMatch>, place: Place): PathMatch {
  if (type === 'RegularExpression') checkText(value, place);
  else if (!plainPath.test(value)) place.error('must be an absolute path without //, dot segments, ? or #');
  return { type, value };
}

function readModifier(modifier: HeaderModifier, place: Place): HeaderModifier {
  for (const action of ['set', 'add'] as const) {
    modifier[action]?.forEach(({ value }, index) => {
      checkText(value, place.at(action, index, 'value'));
    });
  }
  modifier.remove?.forEach((name, index) => {
    if (!token.test(name)) place.at('remove', index).error('must be the name of a header');
  });
  const repeated = changedNames(modifier).find((name, index, names) => names.indexOf(name) < index);
  if (repeated !== undefined) place.error(`names the header ${repeated} twice; keep one action for it`);
  return Object.fromEntries(Object.entries(modifier).filter(([, list]) => isSet(list)));
}

/** Some controllers read an annotation line by line, so a line break would start an entry of its own. */
function checkText(text: string, place: Place): void {
  if (/[\p{Cc}\u2028\u2029]/u.test(text))
    place.error('may not hold a line break or another control character');
}
