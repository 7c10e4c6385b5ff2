import type { Header, HeaderModifier } from '../../../schemas/types/release.js';
import { refuse } from './provider.js';

export function changedNames({ set = [], add = [], remove = [] }: HeaderModifier): string[] {
  return [...set.map(nameOf), ...add.map(nameOf), ...remove.map((name) => name.toLowerCase())];
}

/** The route's own changes and then the step's, as one: providers allow one action for a header. */
export function mergeChanges(declared: HeaderModifier, step: HeaderModifier): HeaderModifier {
  const clash = step.add?.find((header) => changedNames(declared).includes(nameOf(header)));
  if (clash !== undefined) refuse(`the route already changes the header ${clash.name}; use set, not add`);
  const stays = (name: string): boolean => !changedNames(step).includes(name.toLowerCase());
  const [set, add] = (['set', 'add'] as const).map((action) => [
    ...(declared[action] ?? []).filter(({ name }) => stays(name)),
    ...(step[action] ?? []),
  ]);
  const remove = [...(declared.remove ?? []).filter(stays), ...(step.remove ?? [])];
  return { ...(set?.length && { set }), ...(add?.length && { add }), ...(remove.length && { remove }) };
}

/** Envoy would replace `%NAME%` with a fact about the request. */
export function refuseEnvoyVariables({ set = [], add = [] }: HeaderModifier): void {
  const header = [...set, ...add].find(({ value }) => value.includes('%'));
  if (header !== undefined) refuse(`Envoy reads the % in the value of ${header.name} as a variable`);
}

function nameOf({ name }: Header): string {
  return name.toLowerCase();
}
