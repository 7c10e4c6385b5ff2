import { divert, faultOf } from '../../../../agent/traffic/providers/index.js';

export const header = (name = 'x-canary', value = 'yes', type = 'Exact') => ({ name, value, type });
export const pattern = (name: string, value: string) => header(name, value, 'RegularExpression');
export const cookie = (name: string) => header('canary-by-cookie', name);
export const byHeaders = (...headers: object[]) => ({
  matches: headers.map((each) => ({ headers: [each] })),
});
export const prefix = (value: string) => ({ type: 'PathPrefix', value });

const object = (apiVersion: string, kind: string, spec: object, annotations?: object) => ({
  apiVersion,
  kind,
  metadata: { name: 'front', namespace: 'shop', ...(annotations && { annotations }) },
  spec,
});

export const path = (at = '/', name = 'web', port: object = { number: 80 }) => ({
  path: at,
  pathType: 'Prefix',
  backend: { service: { name, port } },
});
export const ingress = (paths: object[] = [path()], annotations?: object, spec = {}) =>
  object(
    'networking.k8s.io/v1',
    'Ingress',
    { rules: [{ host: 'shop.test', http: { paths } }], ...spec },
    annotations,
  );

export const backend = (name = 'web', more = {}) => ({ name, port: 80, ...more });
export const httpRoute = (...rules: object[]) =>
  object('gateway.networking.k8s.io/v1', 'HTTPRoute', { parentRefs: [{ name: 'edge' }], rules });

export const destination = (host = 'web', more = {}, own = {}) => ({
  destination: { host, ...own },
  ...more,
});
export const virtualService = (spec: object) =>
  object('networking.istio.io/v1beta1', 'VirtualService', { hosts: ['shop.test'], ...spec });
export const destinationRule = (spec = {}) =>
  object('networking.istio.io/v1beta1', 'DestinationRule', { host: 'web', ...spec });

function frozen<Value>(value: Value): Value {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** The input is frozen, so a provider that changes it throws. */
export function diverted(
  declared,
  route?,
  { classType = 'nginx', ...routing }: Record<string, unknown> = {},
) {
  const diversion = frozen({
    routing: { service: 'web', gracePeriodSeconds: 3, ingress: { name: 'front', classType }, ...routing },
    route,
    canaryLabels: { 'pod-template-hash': 'abc123', version: 'canary' },
  });
  return { ...divert(frozen(declared), diversion), fault: faultOf(declared, diversion) };
}
