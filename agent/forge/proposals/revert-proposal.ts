import { code } from '../markdown.js';
import { revertOf } from '../revert.js';
import type { Draft, Office, Subject } from './draft.js';
import type { Need } from './need.js';
import { whatChanged } from './what-changed.js';

/** The pull request that makes git declare the stable revision again after an abort. */
export async function draftRevert(
  { key, revision, stableRevision }: Extract<Need, { purpose: 'revert' }>,
  { release, status, tip }: Subject,
  { history, scope }: Office,
): Promise<Draft> {
  const { text: changes, lastStable } = await whatChanged(release, tip, history);
  const { namespace = '', name } = release.metadata;
  const revert =
    lastStable === undefined
      ? { unsafe: `no recent commit declares revision ${stableRevision}` }
      : revertOf({
          namespace,
          name,
          stableRevision,
          tip: await history.archive.files(tip),
          lastStable: await history.archive.files(lastStable),
        });
  if ('unsafe' in revert) return { problem: `no pull request reverts it: ${revert.unsafe}` };

  const body = [
    `Revision ${code(revision)} of ${code(key)} is aborted: ${code(status.ledger.aborted?.cause ?? '')}. The cluster keeps to revision ${code(stableRevision)}, but git still declares the aborted one.`,
    '**Merging** makes git declare the stable revision again. It changes nothing else, and restarts no pod.',
    `**Closing** leaves the release aborted. To try it again, commit the result of ${code(`gitweir retry ${key}`)}.`,
    '### What this takes back',
    changes,
  ].join('\n\n');
  return {
    text: { title: `Revert ${key} to revision ${stableRevision} (${scope.title})`, body },
    change: {
      message: `Revert ${key} to revision ${stableRevision}\n\nThe release of revision ${revision} was aborted.`,
      files: new Map([...revert.files].map(([path, content]) => [scope.folder + path, content])),
    },
  };
}
