import type { IngressRef, Route, Routing } from '../../../schemas/types/release.js';
import type { KubeObject } from '../../kube/objects.js';
import { isSet } from '../../manifests/data.js';
import type { Diversion, Diverted } from '../diversion.js';
import { aliyunAlb } from './aliyun-alb.js';
import { awsAlb } from './aws-alb.js';
import { destinationRule } from './destination-rule.js';
import { higress } from './higress.js';
import { httpRoute } from './http-route.js';
import { mse } from './mse.js';
import { nginx } from './nginx.js';
import { Inexpressible, type Provider, untouched } from './provider.js';
import { virtualService } from './virtual-service.js';

export interface RouteRef {
  group: string;
  kind: string;
  name: string;
}

const byClass: Record<IngressRef['classType'], Provider> = {
  nginx,
  higress,
  mse,
  'aliyun-alb': aliyunAlb,
  'aws-alb': awsAlb,
};

const byKind = new Map([
  ['HTTPRoute', httpRoute],
  ['VirtualService', virtualService],
  ['DestinationRule', destinationRule],
]);

/** The route objects that a routing names. A DestinationRule comes before the VirtualServices that need it. */
export function routesOf(routing: Routing): RouteRef[] {
  const named = (group: string, kind: string, names: (string | undefined)[] = []): RouteRef[] =>
    names.flatMap((name) => (name === undefined ? [] : { group, kind, name }));
  return [
    ...named('networking.istio.io', 'DestinationRule', routing.destinationRules),
    ...named('networking.istio.io', 'VirtualService', routing.virtualServices),
    ...named('networking.k8s.io', 'Ingress', [routing.ingress?.name]),
    ...named('gateway.networking.k8s.io', 'HTTPRoute', [routing.httpRoute]),
  ];
}

/** What a route object becomes. A route that it cannot express diverts nothing, and `faultOf` says why. */
export function divert(declared: KubeObject, diversion: Diversion): Diverted {
  const result = attempt(declared, diversion);
  return result instanceof Inexpressible ? untouched(declared) : result;
}

export function faultOf(declared: KubeObject, diversion: Diversion): string | undefined {
  const result = attempt(declared, diversion);
  return result instanceof Inexpressible ? result.message : undefined;
}

export function leadsTo(declared: KubeObject, routing: Routing): boolean {
  return providerOf(declared, routing)?.leadsTo(declared, routing.service) ?? false;
}

function attempt(declared: KubeObject, { route, ...rest }: Diversion): Diverted | Inexpressible {
  const provider = providerOf(declared, rest.routing);
  if (!provider?.leadsTo(declared, rest.routing.service)) return untouched(declared);
  try {
    return provider.divert(declared, sendsRequests(route) ? { ...rest, route } : rest);
  } catch (error) {
    if (error instanceof Inexpressible) return error;
    throw error;
  }
}

function sendsRequests(route: Route | undefined): boolean {
  return isSet(route?.weight) || isSet(route?.matches);
}

function providerOf({ kind }: KubeObject, { ingress }: Routing): Provider | undefined {
  return kind === 'Ingress' ? byClass[ingress?.classType ?? 'nginx'] : byKind.get(kind);
}
