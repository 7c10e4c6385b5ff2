import type { NodeSelectorTerm, PreferredTerm, Toleration } from '../../../schemas/types/workload-spread.js';
import { isSet } from '../data.js';
import { checkRequirement, isLabelKey, isLabelValue } from '../labels.js';
import type { Place } from '../place.js';

// The API server would find these faults too, but only once a release creates the subset's ReplicaSet.

export function checkRequiredTerm(term: NodeSelectorTerm, place: Place): void {
  if (!isSet(term.matchExpressions) && !isSet(term.matchFields)) {
    place.error('is empty, and an empty term matches no node; remove it, or add matchExpressions');
  }
  checkTerm(term, place);
}

export function checkPreferredTerms(terms: PreferredTerm[], place: Place): void {
  terms.forEach(({ preference }, index) => {
    checkTerm(preference, place.at(index, 'preference'));
  });
}

function checkTerm({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm, place: Place): void {
  matchExpressions.forEach((requirement, index) => {
    checkRequirement(requirement, place.at('matchExpressions', index));
  });
  matchFields.forEach(({ key, operator, values }, index) => {
    if (key !== 'metadata.name' || !['In', 'NotIn'].includes(operator) || values?.length !== 1) {
      place
        .at('matchFields', index)
        .error('must have the key metadata.name, the operator In or NotIn, and one value');
    }
  });
}

export function checkTolerations(tolerations: Toleration[], list: Place): void {
  tolerations.forEach(({ key, operator, value, effect, tolerationSeconds }, index) => {
    const place = list.at(index);
    if (key && !isLabelKey(key)) place.at('key').error('is not a valid label key');
    if (!key && operator !== 'Exists') place.at('operator').error('must be Exists when there is no key');
    if (value && operator === 'Exists') place.at('value').error('must be empty with Exists');
    else if (!isLabelValue(value ?? '')) place.at('value').error('is not a valid label value');
    if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
      place.at('tolerationSeconds').error('needs the effect NoExecute');
    }
  });
}
