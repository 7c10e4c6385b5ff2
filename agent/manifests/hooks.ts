import { type Fields, fieldsAt } from './data.js';
import type { Place } from './place.js';

const hookAdvice = new Map([
  [
    'argocd.argoproj.io/hook',
    'marks an Argo CD hook, which gitweir does not run; run it from CI, or remove the annotation to have it applied like any object',
  ],
  [
    'helm.sh/hook',
    'marks a Helm hook, which gitweir does not run; render with `helm template --no-hooks`, or remove the annotation to have it applied like any object',
  ],
]);

const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';

/** Applied like any object, a hook that cleans up before a deletion would run at once. */
export function checkHooks(metadata: Fields, place: Place): void {
  for (const key of Object.keys(fieldsAt(metadata, 'annotations'))) {
    const advice = hookAdvice.get(key);
    if (advice !== undefined) place.at('annotations', key).error(advice);
    if (key === SYNC_WAVE) place.at('annotations', key).warn('has no effect: gitweir does not sync in waves');
  }
}
