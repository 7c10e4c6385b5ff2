import { mayName } from '../manifests/catalog.js';
import type { SourceFile } from '../manifests/declaration.js';
import { sameData } from '../manifests/digest.js';
import { selectFiles } from '../manifests/ignore-file.js';
import { isWorkloadKind } from '../manifests/kinds/role.js';
import type { Manifest } from '../manifests/manifest.js';
import { type ManifestFile, readFiles } from '../manifests/read-file.js';
import { filesNotIn } from './changed-files.js';
import { concealSecrets } from './conceal-secrets.js';

export interface ObjectChange {
  action: 'added' | 'changed' | 'removed';
  /** Such as `Deployment shop/web`. */
  title: string;
  file: string;
  /** Only an `applied` object reaches the cluster. A `gate` is a Rollout or a ReleasePolicy. */
  role: 'applied' | 'gate' | 'spread' | 'approval';
  /** As written, but without the values of Secrets. Undefined where it is absent. */
  before: unknown;
  after: unknown;
}

const ROLES = new Map<string, ObjectChange['role']>([
  ['rollouts.kruise.io/Rollout', 'gate'],
  ['gitweir.io/ReleasePolicy', 'gate'],
  ['apps.kruise.io/WorkloadSpread', 'spread'],
  ['gitweir.io/Approval', 'approval'],
]);

/**
 * Reads the files that differ. A Declaration would not do: it has gates and CloneSets only in their compiled
 * form, which nobody wrote, and lacks a frozen folder's objects as if they had been deleted.
 */
export function objectChanges(before: SourceFile[], after: SourceFile[]): ObjectChange[] {
  const [earlier, later] = [selectFiles(before).files, selectFiles(after).files];
  const written = readFiles(filesNotIn(earlier, later));
  const [old, fresh] = [byIdentity(readFiles(filesNotIn(later, earlier))), byIdentity(written)];
  const unread = written.flatMap((file) => file.unread);
  const kept = [...fresh].flatMap(([identity, manifest]) => {
    const former = old.get(identity)?.object;
    if (sameData(former, manifest.object)) return [];
    return [changeOf(manifest, former ? 'changed' : 'added', former, manifest.object)];
  });
  const unbuilt = new Set(after.filter(({ built }) => built?.failure).map(({ path }) => path));
  const removed = [...old]
    .filter(([, { place }]) => !unbuilt.has(place.source.file))
    .filter(([identity]) => !fresh.has(identity))
    .filter(([, { object }]) => !unread.some((part) => mayName(part, object.metadata.name)))
    .map(([, manifest]) => changeOf(manifest, 'removed', manifest.object, undefined));
  return [...kept, ...removed];
}

function byIdentity(files: ManifestFile[]): Map<string, Manifest> {
  return new Map(files.flatMap((file) => file.manifests).map((manifest) => [identityOf(manifest), manifest]));
}

/** A CloneSet that becomes a Deployment is the same workload. */
function identityOf({ group, object: { kind }, key }: Manifest): string {
  return `${isWorkloadKind(group, kind) ? 'apps/Deployment' : `${group}/${kind}`}/${key}`;
}

function changeOf(
  { group, object, place }: Manifest,
  action: ObjectChange['action'],
  before: unknown,
  after: unknown,
): ObjectChange {
  return {
    action,
    title: place.subject,
    file: place.source.file,
    role: ROLES.get(`${group}/${object.kind}`) ?? 'applied',
    before: concealSecrets(before),
    after: concealSecrets(after, before),
  };
}
