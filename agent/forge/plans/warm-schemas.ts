import { templateFaults } from '../../manifests/check-schema.js';
import { readDeclaration } from '../../manifests/read-declaration.js';

const KINDS = [
  ['apps/v1', 'Deployment', 'workloads'],
  ['apps.kruise.io/v1alpha1', 'CloneSet', 'workloads'],
  ['apps.kruise.io/v1alpha1', 'WorkloadSpread', 'gates'],
  ['rollouts.kruise.io/v1beta1', 'Rollout', 'gates'],
  ['gitweir.io/v1alpha1', 'ReleasePolicy', 'gates'],
  ['gitweir.io/v1alpha1', 'Approval', 'approvals'],
] as const;

/** A schema is compiled at its first use. Cut short by a time limit, that would leave it broken for the sync too. */
export function warmSchemas(): void {
  readDeclaration(
    KINDS.map(([apiVersion, kind, folder]) => ({
      path: `${folder}/${kind}.json`,
      content: Buffer.from(JSON.stringify({ apiVersion, kind, metadata: { name: 'sample' } })),
    })),
  );
  templateFaults({});
}
