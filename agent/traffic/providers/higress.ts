import type { Match } from '../../../schemas/types/release.js';
import type { StringMap } from '../../kube/objects.js';
import { canaryIngress, NGINX_PREFIX, prefixed, ruleByRule, soleHeaderOf } from './canary-ingress.js';
import { isCookie, literal } from './conditions.js';
import { withHeaderControl } from './header-control.js';

/** Higress reads only the first of header, cookie and weight from an Ingress, but takes many canaries. */
export const higress = canaryIngress((request) => {
  const shared = withHeaderControl(request, 'higress.io/');
  return ruleByRule(request.route, NGINX_PREFIX, annotate).map((own) => ({ ...shared, ...own }));
});

function annotate(match: Match): StringMap {
  const header = soleHeaderOf(match);
  if (isCookie(header)) return prefixed(NGINX_PREFIX, { 'canary-by-cookie': header.value });
  // Higress would read canary-by-header-value as a pattern, and let `always` match too.
  const pattern = header.type === 'Exact' ? `^${literal(header.value)}$` : header.value;
  return prefixed(NGINX_PREFIX, { 'canary-by-header': header.name, 'canary-by-header-pattern': pattern });
}
