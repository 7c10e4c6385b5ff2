import type { LabelSelector, StringMap } from '../kube/objects.js';
import { type Fields, fieldsAt, isFields } from './data.js';
import type { Place } from './place.js';

const labelWord = /^[A-Za-z\d](?:[\w.-]{0,61}[A-Za-z\d])?$/;

export function isDnsLabel(text: string): boolean {
  return /^[a-z\d](?:[a-z\d-]{0,61}[a-z\d])?$/.test(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && text.split('.').every((part) => /^[a-z\d](?:[a-z\d-]*[a-z\d])?$/.test(part));
}

export const ROUNDING = 'gitweir.io/rounding';
const RESERVED = 'is reserved: only the agent sets keys under gitweir.io/';

export function isLabelValue(value: string): boolean {
  return value === '' || labelWord.test(value);
}

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf('/');
  return labelWord.test(key.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(key.slice(0, slash)));
}

/** `settings` are the annotations under gitweir.io/ that users may write here. */
export function checkLabelsAndAnnotations(metadata: Fields, place: Place, settings: string[] = []): void {
  for (const field of ['labels', 'annotations']) {
    if (!isFields(metadata[field] ?? {})) place.at(field).error('must be a map');
    for (const [key, value] of Object.entries(fieldsAt(metadata, field))) {
      const isReserved = key.startsWith('gitweir.io/') && (field === 'labels' || !settings.includes(key));
      const fault = isReserved ? RESERVED : entryFault(key, value ?? '', field === 'labels');
      if (fault !== undefined) place.at(field, key).error(fault);
    }
  }
}

function entryFault(key: string, value: unknown, isLabel: boolean): string | undefined {
  if (!isLabelKey(isLabel ? key : key.toLowerCase())) {
    return 'is not a valid key: an optional domain and /, then at most 63 letters, digits and inner - _ .';
  }
  if (typeof value !== 'string') return 'must be a string; put the value in quotes';
  if (isLabel && !isLabelValue(value)) return 'must be at most 63 letters, digits and inner - _ .';
  return undefined;
}

export function selects(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: StringMap = {},
): boolean {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  return [...equalities, ...matchExpressions].every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === 'Exists' || operator === 'DoesNotExist')
      return (value !== undefined) === (operator === 'Exists');
    return (value !== undefined && values.includes(value)) === (operator === 'In');
  });
}

/** The rules that label selectors and node selectors share. */
export function checkRequirement(
  requirement: { key: string; operator: string; values?: string[] },
  place: Place,
): void {
  const { key, operator, values = [] } = requirement;
  if (!isLabelKey(key)) place.at('key').error('is not a valid label key');
  if (['In', 'NotIn'].includes(operator) && values.length === 0) {
    place.at('values').error(`needs at least one value with ${operator}`);
  } else if (['Exists', 'DoesNotExist'].includes(operator) && values.length > 0) {
    place.at('values').error(`must be empty with ${operator}`);
  } else if (['Gt', 'Lt'].includes(operator) && !/^-?\d+$/.test(values.join())) {
    place.at('values').error(`must be one whole number with ${operator}`);
  }
}
