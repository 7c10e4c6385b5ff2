import type { KubeObject, ObjectMeta } from '../kube/objects.js';

export interface Lease extends KubeObject {
  spec?: {
    holderIdentity?: string;
    leaseDurationSeconds?: number;
    acquireTime?: string;
    renewTime?: string;
    leaseTransitions?: number;
  };
}

/** What a candidate has seen of the Lease. It times that by its own clock, so clocks need not agree. */
export interface Sighting {
  /** Undefined while there is no Lease. */
  version: string | undefined;
  holder: string | undefined;
  /** When the holder's claim runs out, unless it is renewed. */
  expiresAt: number;
}

export const LEASE_SECONDS = 15;

export function sight(earlier: Sighting | undefined, lease: Lease | undefined, now: number): Sighting {
  const version = lease?.metadata.resourceVersion;
  if (earlier && earlier.version === version) return earlier;
  // Deleting the Lease does not tell its holder.
  const holder = lease ? lease.spec?.holderIdentity : earlier?.holder;
  const seconds = holder ? (lease?.spec?.leaseDurationSeconds ?? LEASE_SECONDS) : 0;
  return { version, holder, expiresAt: now + seconds * 1000 };
}

export function claimed(lease: Lease | undefined, metadata: ObjectMeta, identity: string, now: Date): Lease {
  const { holderIdentity, acquireTime, leaseTransitions = -1 } = lease?.spec ?? {};
  // The API server wants exactly six fractional digits.
  const renewTime = now.toISOString().replace('Z', '000Z');
  const term =
    holderIdentity === identity
      ? { acquireTime, leaseTransitions }
      : { acquireTime: renewTime, leaseTransitions: leaseTransitions + 1 };
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: lease?.metadata ?? metadata,
    spec: { ...term, holderIdentity: identity, leaseDurationSeconds: LEASE_SECONDS, renewTime },
  };
}
