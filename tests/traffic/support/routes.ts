import { GATEWAY } from '../../../lab/traffic/gateway.js';
import { INGRESS_CLASS } from '../../../lab/traffic/traefik.js';

export const POD_PORT = 8080;
export const SERVICE_PORT = 80;

export function serviceOf(namespace, name, selector) {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, namespace },
    spec: { selector, ports: [{ name: 'http', port: SERVICE_PORT, targetPort: POD_PORT }] },
  };
}

/** `nginx` holds annotations without their prefix. */
export function ingressOf(namespace, { host, name = 'web', service = name, nginx = {} }) {
  const annotations = Object.entries(nginx).map(([key, value]) => [
    `nginx.ingress.kubernetes.io/${key}`,
    value,
  ]);
  const backend = { service: { name: service, port: { number: SERVICE_PORT } } };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: { name, namespace, annotations: Object.fromEntries(annotations) },
    spec: {
      ingressClassName: INGRESS_CLASS,
      rules: [{ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }],
    },
  };
}

export function backendRef(name, more = {}) {
  return { name, port: SERVICE_PORT, ...more };
}

export function httpRouteOf(
  namespace,
  { host, name = 'web', rules = [{ backendRefs: [backendRef(name)] }] },
) {
  return {
    apiVersion: 'gateway.networking.k8s.io/v1',
    kind: 'HTTPRoute',
    metadata: { name, namespace },
    spec: { parentRefs: [GATEWAY], hostnames: [host], rules },
  };
}
