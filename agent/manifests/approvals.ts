import type { ApprovalSpec } from '../../schemas/types/release.js';
import { checkSchema } from './check-schema.js';
import { groupBy } from './repeats.js';
import type { Manifest } from './manifest.js';
import type { ManifestFile } from './read-file.js';

export interface FiledApproval {
  manifest: Manifest;
  spec: ApprovalSpec;
}

export function isApproval({ group, object }: Manifest): boolean {
  return group === 'gitweir.io' && object.kind === 'Approval';
}

/** The approvals in one file under approvals/. A file with any error has none. */
export function readApprovalFile({ manifests, source }: ManifestFile): FiledApproval[] {
  const approvals = manifests.flatMap((manifest) => {
    const spec = readApproval(manifest);
    return spec === undefined ? [] : [{ manifest, spec }];
  });
  return source.hasErrors ? [] : approvals;
}

function readApproval(manifest: Manifest): ApprovalSpec | undefined {
  if (!isApproval(manifest)) {
    manifest.place.error('does not belong in approvals/, which holds only the kind Approval in gitweir.io');
    return undefined;
  }
  const spec = checkSchema('approval.json', manifest)?.spec;
  if (spec === undefined) return undefined;
  const place = manifest.place.at('spec');
  if (!/^[\da-f]{10}$/.test(spec.revision)) {
    place
      .at('revision')
      .warn('matches nothing: a revision is the 10 hex digits that gitweir validate prints');
  }
  const { step, ...stepless } = spec;
  if (spec.decision === 'approve') {
    if (step === undefined)
      place.at('step').error('is required with approve: the last step that the release may leave');
    return spec;
  }
  if (step !== undefined) place.at('step').warn(`has no effect with ${spec.decision}`);
  return stepless;
}

/**
 * One decision for each workload. Of several files an abort wins, since it is the safe reading;
 * otherwise none counts. `revisions` holds what git declares, to choose between two aborts.
 */
export function decide(
  approvals: FiledApproval[],
  revisions: Map<string, string>,
): Map<string, ApprovalSpec> {
  const decisions = new Map<string, ApprovalSpec>();
  for (const rivals of groupBy(approvals, ({ manifest }) => manifest.key).values()) {
    const [first, ...others] = rivals;
    const aborts = rivals.filter(({ spec }) => spec.decision === 'abort');
    const abort = aborts.find(({ spec }) => spec.revision === revisions.get(first.manifest.key)) ?? aborts[0];
    const winner = others.length === 0 ? first : abort;
    if (winner !== undefined) decisions.set(first.manifest.key, winner.spec);
    for (const { manifest } of others) {
      const outcome = abort === undefined ? 'none of them counts' : 'only the abort counts';
      manifest.place.error(`is also at ${first.manifest.place.reference}; ${outcome} until one is left`);
    }
  }
  return decisions;
}
