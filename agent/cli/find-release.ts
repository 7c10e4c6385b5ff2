import type { Release } from '../../schemas/types/release.js';
import { unservedCrd } from '../install/install.js';
import type { KubeClient } from '../kube/client.js';
import { Discovery } from '../kube/discovery.js';
import { collectionPath, RELEASES } from '../kube/resources.js';
import { InvalidInput } from './invalid-input.js';

export async function requireInstallation(client: KubeClient): Promise<void> {
  const unserved = await unservedCrd(new Discovery(client));
  if (unserved !== undefined) throw new Error(`${unserved}; run: gitweir install`);
}

/** `target` is `NAMESPACE/NAME`, with the name of a workload or of its Rollout. */
export async function findRelease(client: KubeClient, target: string): Promise<Release> {
  const [, namespace, name] = /^([a-z0-9-]+)\/([^/]+)$/.exec(target) ?? [];
  if (name === undefined) throw new InvalidInput(`"${target}" is not NAMESPACE/NAME`);
  const { items } = await client.list<Release>(collectionPath(RELEASES, namespace));
  const release =
    items.find(({ metadata }) => metadata.name === name) ??
    items.find(({ spec }) => spec.rollout?.name === name);
  if (release) return release;
  throw new InvalidInput(
    `${target} has no Release; only a workload with a Rollout or a WorkloadSpread gets one`,
  );
}
