import { counted } from '../../cli/describe-workload.js';
import type { ChangeSet } from '../../plan/change-set.js';
import type { Effect } from '../../plan/effects.js';
import { removedObjects } from '../../plan/removal.js';

const HEADLINES: [types: Effect['type'][], verb: string, noun: string][] = [
  [['release'], 'starts', 'release'],
  [['update'], 'starts', 'ungated update'],
  [['firstDeploy'], 'deploys', 'new workload'],
  [['revert', 'replace'], 'cancels', 'release'],
  [['abort'], 'aborts', 'release'],
  [['approve'], 'approves', 'release'],
  [['retry'], 'retries', 'release'],
  [['strand'], 'blocks', 'release'],
  [['scale'], 'scales', 'workload'],
  [['gate', 'pause', 'resume'], 'makes', 'gate change'],
];

/** What a merge does, as the rest of a sentence. It holds counts only, so it is safe anywhere. */
export function summaryOf({ objects, thawedFolders }: ChangeSet, effects: Effect[]): string {
  const tally = (verb: string, count: number, noun: string, tail = ''): string[] =>
    count === 0 ? [] : [`${verb} ${counted(count, noun)}${tail}`];
  const removed = removedObjects(objects).length;
  const weighty = HEADLINES.flatMap(([types, verb, noun]) =>
    tally(verb, effects.filter(({ type }) => types.includes(type)).length, noun),
  );
  const parts = [
    ...(weighty.length > 0 ? weighty : tally('changes', objects.length - removed, 'object')),
    ...tally('deletes', removed, 'object', ' from git'),
    ...tally('unfreezes', thawedFolders.length, 'folder'),
  ];
  const last = parts.pop() ?? 'changes no object';
  return parts.length > 0 ? `${parts.join(', ')} and ${last}` : last;
}
