import type { Header, HeaderModifier } from '../../../schemas/types/release.js';
import { type Fields, fieldsAt, listAt, textAt } from '../../manifests/data.js';
import { mergeChanges } from './header-changes.js';

const TYPE = 'RequestHeaderModifier';

/** A rule or a backendRef with the step's header changes. Either may have only one such filter. */
export function withHeaderFilter(holder: Fields, changes: HeaderModifier | undefined): Fields {
  if (changes === undefined) return holder;
  const filters = listAt(holder, 'filters');
  const index = filters.findIndex((filter) => textAt(filter, 'type') === TYPE);
  const declared = fieldsAt(filters[index], 'requestHeaderModifier');
  const headers = (action: string): Header[] =>
    listAt(declared, action).map((item) => ({
      name: textAt(item, 'name') ?? '',
      value: textAt(item, 'value') ?? '',
    }));
  const remove = listAt(declared, 'remove').filter((name) => typeof name === 'string');
  const requestHeaderModifier = mergeChanges({ set: headers('set'), add: headers('add'), remove }, changes);
  const filter = { type: TYPE, requestHeaderModifier };
  return { ...holder, filters: index < 0 ? [...filters, filter] : filters.with(index, filter) };
}

/** Such a rule must have exactly one match, and its prefix decides what is replaced. */
export function replacesPrefix(rule: Fields): boolean {
  return [rule, ...listAt(rule, 'backendRefs')]
    .flatMap((holder) => listAt(holder, 'filters'))
    .some((filter) =>
      ['urlRewrite', 'requestRedirect'].some(
        (field) => textAt(filter, field, 'path', 'type') === 'ReplacePrefixMatch',
      ),
    );
}
