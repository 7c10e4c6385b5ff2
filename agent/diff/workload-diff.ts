import type { Release, ReleaseSpec } from '../../schemas/types/release.js';
import type { KubeClient } from '../kube/client.js';
import type { Deployment } from '../kube/objects.js';
import { DEPLOYMENTS, objectPath } from '../kube/resources.js';
import { type Effect, effectsOf } from '../plan/effects.js';
import { adopt } from '../release/custody/adopt.js';
import { applyDeployment } from '../release/custody/desired-deployment.js';
import { clearRollingUpdate } from '../release/custody/hold.js';
import { preflight } from '../release/preflight.js';
import { WordCheck } from '../release/word-check.js';
import { concealedDiff, objectDiff } from './object-diff.js';

export interface WorkloadDiff {
  lines: string[];
  effects: Effect[];
}

/** A governed Deployment differs from git on purpose, so it is its Release's record of git that is compared. */
export async function workloadDiff(
  client: KubeClient,
  key: string,
  spec: ReleaseSpec,
  release: Release | undefined,
): Promise<WorkloadDiff> {
  const live = await client.get<Deployment>(objectPath(DEPLOYMENTS, spec.deployment.metadata));
  const after = { spec, approval: spec.approval };
  if (release) {
    const { stableRevision: stable, targetRevision: target, ledger = {} } = release.status ?? {};
    await preflight(client, spec, ledger, live !== undefined);
    const before = { spec: release.spec, approval: release.spec.approval };
    const effects = effectsOf({ key, before, after }, { stable, target, previous: ledger.previous?.id });
    return { lines: concealedDiff(release.spec, spec), effects };
  }

  const running =
    live && adopt(live, [], await preflight(client, spec, {}, true), spec.deployment.spec.template).id;
  const { rollout, policy, subsets, staging } = spec;
  const gates = { rollout, policy, staging, subsets: subsets.length > 0 ? subsets : undefined };
  return {
    lines: [...(await deploymentDiff(client, spec, live)), ...concealedDiff({}, gates)],
    effects: effectsOf({ key, before: {}, after }, { stable: running, target: running }),
  };
}

async function deploymentDiff(
  client: KubeClient,
  spec: ReleaseSpec,
  live: Deployment | undefined,
): Promise<string[]> {
  const declared = await new WordCheck(client).deploymentOf(spec, live);
  const { object } = applyDeployment(declared, live);
  const unconditional = {
    ...(object as Deployment),
    metadata: { ...object.metadata, resourceVersion: undefined },
  };
  if (clearRollingUpdate(declared, live).length === 0)
    return objectDiff(client, DEPLOYMENTS, unconditional, live);

  // No apply can make this switch. The agent makes it with a patch of its own.
  const unswitched = { ...unconditional, spec: { ...unconditional.spec, strategy: live?.spec.strategy } };
  const switched = concealedDiff({ strategy: live?.spec.strategy }, { strategy: declared.spec.strategy });
  return [...switched, ...(await objectDiff(client, DEPLOYMENTS, unswitched, live))];
}
