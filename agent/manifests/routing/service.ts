import type { StringMap } from '../../kube/objects.js';
import { fieldsAt, isSet } from '../data.js';
import { selects } from '../labels.js';
import type { Manifest } from '../manifest.js';
import { type Routed, stableLabels, titleOf } from './routed.js';

export function checkService(routed: Routed, service: Manifest): void {
  const fault = selectorFault(routed, labelsAt(service.object, 'spec', 'selector'));
  if (fault !== undefined) routed.place.at('service').error(`names the ${titleOf(service)}, ${fault}`);
}

function selectorFault(routed: Routed, matchLabels: StringMap): string | undefined {
  if (!isSet(matchLabels)) return 'which has no selector to tell revisions apart by';
  if ('pod-template-hash' in matchLabels) return 'which selects by pod-template-hash; remove that key';
  return selects({ matchLabels }, stableLabels(routed))
    ? undefined
    : `which does not select the pods of ${routed.key}`;
}

export function labelsAt(value: unknown, ...path: string[]): StringMap {
  const entries = Object.entries(fieldsAt(value, ...path));
  return Object.fromEntries(
    entries.flatMap(([key, text]) => (typeof text === 'string' ? [[key, text]] : [])),
  );
}
