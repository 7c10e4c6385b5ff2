import type { Header, HeaderModifier } from '../../../schemas/types/release.js';
import type { StringMap } from '../../kube/objects.js';
import { textAt } from '../../manifests/data.js';
import type { CanaryRequest } from './canary-ingress.js';
import { mergeChanges, refuseEnvoyVariables } from './header-changes.js';
import { refuse } from './provider.js';

/** The annotations for every copy, with the step's header changes, as Higress and MSE both read them. */
export function withHeaderControl({ route, inherited }: CanaryRequest, prefix: string): StringMap {
  if (`${prefix}destination` in inherited) refuse(`${prefix}destination overrides its backends`);
  if (route.headerModifier === undefined) return inherited;
  refuseEnvoyVariables(route.headerModifier);
  refuseTrimmed(route.headerModifier);
  const keyOf = (action: string): string => `${prefix}request-header-control-${action}`;
  const written = (action: string): string => textAt(inherited, keyOf(action)) ?? '';
  const declared = {
    set: parseLines(written('update')),
    add: parseLines(written('add')),
    remove: written('remove').match(/[^\s,]+/g) ?? [],
  };
  const { set = [], add = [], remove = [] } = mergeChanges(declared, route.headerModifier);
  const own = {
    [keyOf('update')]: printLines(set),
    [keyOf('add')]: printLines(add),
    [keyOf('remove')]: remove.join(','),
  };
  return Object.fromEntries(
    Object.entries({ ...inherited, ...own }).filter(([key, value]) => !(key in own) || value !== ''),
  );
}

function refuseTrimmed({ set = [], add = [] }: HeaderModifier): void {
  const header = [...set, ...add].find(({ value }) => /^[\s"']|[\s"']$|\n/.test(value));
  if (header !== undefined) refuse(`its class may drop spaces and quotes around the value of ${header.name}`);
}

function parseLines(text: string): Header[] {
  return text.split('\n').flatMap((line) => {
    const [, name, value] = /^(\S+)\s+(.+)$/.exec(line.trim()) ?? [];
    return name === undefined || value === undefined ? [] : { name, value };
  });
}

function printLines(headers: Header[]): string {
  return headers.map(({ name, value }) => `${name} ${value}`).join('\n');
}
