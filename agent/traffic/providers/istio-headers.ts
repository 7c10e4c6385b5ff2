import type { Header, HeaderModifier } from '../../../schemas/types/release.js';
import { type Fields, fieldsAt, listAt } from '../../manifests/data.js';
import { changedNames, mergeChanges, refuseEnvoyVariables } from './header-changes.js';
import { refuse } from './provider.js';

/** A destination of an HTTP rule with the step's header changes. */
export function withRequestHeaders(destination: Fields, rule: Fields, changes: HeaderModifier): Fields {
  refuseEnvoyVariables(changes);
  const clash = changedNames(changes).find((name) => changedNames(changesOf(rule)).includes(name));
  if (clash !== undefined) refuse(`one of its rules changes the header ${clash} for all destinations`);
  const { set, add, remove } = mergeChanges(changesOf(destination), changes);
  const request = {
    ...(set && { set: mapOf(set) }),
    ...(add && { add: mapOf(add) }),
    ...(remove && { remove }),
  };
  return { ...destination, headers: { ...fieldsAt(destination, 'headers'), request } };
}

function changesOf(holder: Fields): HeaderModifier {
  const request = fieldsAt(holder, 'headers', 'request');
  const headers = (action: string): Header[] =>
    Object.entries(fieldsAt(request, action)).flatMap(([name, value]) =>
      typeof value === 'string' ? { name, value } : [],
    );
  const remove = listAt(request, 'remove').filter((name) => typeof name === 'string');
  return { set: headers('set'), add: headers('add'), remove };
}

function mapOf(headers: Header[]): Fields {
  return Object.fromEntries(headers.map(({ name, value }) => [name, value]));
}
