import type { Match, ValueMatch } from '../../../schemas/types/release.js';
import type { StringMap } from '../../kube/objects.js';
import { canaryIngress, NGINX_PREFIX, prefixed, ruleByRule, soleHeaderOf } from './canary-ingress.js';
import { isCookie, isEveryPath } from './conditions.js';
import { withHeaderControl } from './header-control.js';
import { refuse } from './provider.js';

const MSE_PREFIX = 'mse.ingress.kubernetes.io/';

/** These pick the stable pods among a Service's. The canary Service has only the right ones. */
const subsetKeys = [`${MSE_PREFIX}service-subset`, `${MSE_PREFIX}subset-labels`];

/** MSE takes many canaries. On one of them, a header and a query parameter must both match. */
export const mse = canaryIngress((request) => {
  const shared = Object.entries(withHeaderControl(request, MSE_PREFIX)).filter(
    ([key]) => !subsetKeys.includes(key),
  );
  return ruleByRule(request.route, NGINX_PREFIX, annotate).map((own) => ({
    ...Object.fromEntries(shared),
    ...own,
  }));
});

function annotate({ headers = [], queryParams = [], path }: Match): StringMap {
  const [query, ...others] = queryParams;
  if (!isEveryPath(path)) refuse('its class cannot match a path');
  if (others.length > 0) refuse('mse tests one query parameter in a match');
  const byQuery = query && prefixed(MSE_PREFIX, byValue('query', query));
  if (byQuery !== undefined && headers.length === 0) return byQuery;
  const header = soleHeaderOf({ headers });
  if (!isCookie(header)) return { ...prefixed(NGINX_PREFIX, byValue('header', header)), ...byQuery };
  if (byQuery !== undefined) refuse('mse cannot test a cookie and a query parameter together');
  return prefixed(NGINX_PREFIX, { 'canary-by-cookie': header.value });
}

function byValue(part: string, { name, type, value }: ValueMatch): StringMap {
  return {
    [`canary-by-${part}`]: name,
    [`canary-by-${part}-${type === 'Exact' ? 'value' : 'pattern'}`]: value,
  };
}
