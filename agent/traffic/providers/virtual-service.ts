import type { Route, Routing } from '../../../schemas/types/release.js';
import type { KubeObject } from '../../kube/objects.js';
import { type Fields, fieldsAt, listAt, textAt, withoutKeys } from '../../manifests/data.js';
import { canaryName } from '../diversion.js';
import { withRequestHeaders } from './istio-headers.js';
import { CANARY_SUBSET, canaryHost, isHostOf } from './istio-host.js';
import { narrowMatch } from './istio-match.js';
import { type Provider, refuse, untouched, withSpec } from './provider.js';
import { type Backends, declaredWeight, sendsToStable, split, swapped } from './weights.js';

type Target = Pick<Routing, 'service' | 'withoutCanaryService'>;

const protocols = ['http', 'tcp', 'tls'];

/** The first rule that matches wins, so a narrower twin just before a rule takes requests from it alone. */
export const virtualService: Provider = {
  leadsTo: (declared, service) => stableDestinations(declared, service).length > 0,

  divert(declared, { routing, route }) {
    if (route === undefined) return untouched(declared);
    refuseIdle(declared, routing, route);
    const changes = protocols
      .filter((protocol) => listAt(declared, 'spec', protocol).length > 0)
      .map((protocol): [string, unknown[]] => {
        // A connection meets no match and has no headers.
        const own = protocol === 'http' ? route : { weight: route.weight };
        const rules = listAt(declared, 'spec', protocol).flatMap((rule) => {
          const backends = backendsOf(declared, rule, routing);
          return sendsToStable(backends) ? divertRule(fieldsAt(rule), backends, own) : [rule];
        });
        return [protocol, rules];
      });
    const object = withSpec(declared, Object.fromEntries(changes));
    if (
      route.matches?.length &&
      listAt(object, 'spec', 'http').length === listAt(declared, 'spec', 'http').length
    )
      refuse(`no request that it sends to ${routing.service} can match`);
    return { object, generated: [] };
  },
};

/** The `destination` fields that send requests to the Service. */
export function stableDestinations(declared: KubeObject, service: string, among = protocols): Fields[] {
  return among
    .flatMap((protocol) => listAt(declared, 'spec', protocol))
    .flatMap((rule) => {
      const { list, isStable, weightOf } = backendsOf(declared, rule, { service });
      return list.filter((backend) => isStable(backend) && weightOf(backend) > 0);
    })
    .map((backend) => fieldsAt(backend, 'destination'));
}

function refuseIdle(declared: KubeObject, { service }: Target, { matches, headerModifier }: Route): void {
  if (
    (matches ?? headerModifier) !== undefined &&
    stableDestinations(declared, service, ['http']).length === 0
  )
    refuse(`only its tcp or tls rules lead to ${service}, and they can only be split by weight`);
}

function divertRule(
  rule: Fields,
  plain: Backends,
  { weight = 0, matches = [], headerModifier }: Route,
): Fields[] {
  const backends: Backends = headerModifier
    ? { ...plain, toCanary: (backend) => withRequestHeaders(plain.toCanary(backend), rule, headerModifier) }
    : plain;
  const declared = listAt(rule, 'match');
  const match = (declared.length > 0 ? declared : [{}]).flatMap((own) =>
    matches.flatMap((wanted) => narrowMatch(fieldsAt(own), wanted)),
  );
  const rest = weight > 0 ? { ...rule, route: split(backends, weight) } : rule;
  if (match.length === 0) return [rest];
  const name = textAt(rule, 'name');
  return [{ ...rule, ...(name && { name: canaryName(name, 253) }), match, route: swapped(backends) }, rest];
}

function backendsOf(
  declared: KubeObject,
  rule: unknown,
  { service, withoutCanaryService }: Target,
): Backends {
  const list = listAt(rule, 'route').map((backend) => fieldsAt(backend));
  const hostOf = (backend: Fields): string => textAt(backend, 'destination', 'host') ?? '';
  return {
    list,
    // A lone destination gets every request, whatever its weight.
    weightOf: (backend) => (list.length === 1 ? 100 : declaredWeight(backend, 0)),
    isStable: (backend) => isHostOf(service, hostOf(backend), declared),
    toCanary(backend) {
      const shared = withoutKeys(fieldsAt(backend, 'destination'), ['subset']);
      const own = withoutCanaryService
        ? { subset: CANARY_SUBSET }
        : { host: canaryHost(service, hostOf(backend)) };
      return { ...backend, destination: { ...shared, ...own } };
    },
    heaviest: 100_000_000,
  };
}
