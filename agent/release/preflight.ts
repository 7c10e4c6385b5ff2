import type { Ledger, ReleaseSpec, Revision } from '../../schemas/types/release.js';
import type { KubeClient } from '../kube/client.js';
import type { Deployment, PodTemplate } from '../kube/objects.js';
import { DEPLOYMENTS, objectPath } from '../kube/resources.js';
import { sameData } from '../manifests/digest.js';
import { subsetTemplate } from '../spread/cell-template.js';

/**
 * Has the API server check the pods of every subset, and fill in the template's defaults, before any pod is
 * moved for them. What the ledger already holds needs no request.
 */
export async function preflight(
  client: KubeClient,
  spec: ReleaseSpec,
  ledger: Ledger,
  exists: boolean,
): Promise<Revision> {
  const { revision: id, subsets, deployment } = spec;
  const known = [ledger.stable, ledger.run?.target].find((revision) => revision?.id === id);
  if (known && sameData(known.subsets, subsets)) return known;

  const path = objectPath(DEPLOYMENTS, deployment.metadata);
  const dryRun = async (template: PodTemplate): Promise<PodTemplate> => {
    // An apply would mix in the fields that others have added to the live template.
    const result = await (exists
      ? client.jsonPatch<Deployment>(path, [{ op: 'replace', path: '/spec/template', value: template }], {
          dryRun: true,
        })
      : client.apply<Deployment>(
          path,
          { ...deployment, spec: { ...deployment.spec, template } },
          { dryRun: true },
        ));
    return result.spec.template;
  };
  const template = known?.template ?? (await dryRun(deployment.spec.template));
  for (const subset of subsets) await dryRun(subsetTemplate(template, subset));
  return { id, template, subsets, rolloutId: spec.rolloutId };
}
