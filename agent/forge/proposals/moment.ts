import type { Release } from '../../../schemas/types/release.js';
import type { Declaration } from '../../manifests/declaration.js';
import { sameData } from '../../manifests/digest.js';
import { code } from '../markdown.js';
import type { Need } from './need.js';

/** Whether it is time to ask a person: the release has nothing else to wait for, and nothing is about to change that. */
export function isRipe(need: Need, { metadata, spec, status }: Release, { workloads }: Declaration): boolean {
  const declared = workloads.find(({ key }) => key === need.key)?.spec;
  const isUpToDate =
    status?.observedGeneration === metadata.generation &&
    declared?.revision === need.revision &&
    sameData(declared.approval, spec.approval);
  if (!status || !isUpToDate || status.approval?.reason === 'Unverified') return false;
  if (need.purpose === 'revert') return status.phase === 'Aborted';
  return status.conditions.some(({ reason }) => reason === 'AwaitingApproval');
}

/** Why a pull request is no longer the one that its release needs. Markdown. */
export function supersessionOf(release: Release | undefined, need: Need | undefined): string {
  if (!release?.status) return 'this agent no longer governs the workload.';
  const { run, aborted, stable } = release.status.ledger;
  if (aborted) return `revision ${code(aborted.revision)} is aborted.`;
  if (!run) return `no release is under way, and revision ${code(stable?.id ?? '')} is the stable one.`;
  const where = `revision ${code(run.target.id)} is at step ${release.status.step ?? 'none'}`;
  return need
    ? `git has changed, ${where}, and another pull request takes over.`
    : `${where} and waits for no approval.`;
}
