import { GitError } from '../errors.js';
import { ID_BYTES } from './git-object.js';

export interface TreeEntry {
  type: 'file' | 'link' | 'folder' | 'submodule';
  oid: string;
}

const FORMAT_BITS = 0o170000;
const TYPES = new Map<number, TreeEntry['type']>([
  [0o040000, 'folder'],
  [0o100000, 'file'],
  [0o120000, 'link'],
  [0o160000, 'submodule'],
]);

/** By name, in order of name. What git itself would not check out is refused, since a forge may show it otherwise. */
export function parseTree(id: string, content: Buffer, maxEntries: number): Map<string, TreeEntry> {
  const entries = new Map<string, TreeEntry>();
  const refusal = (cause: string): GitError => new GitError(`tree ${id.slice(0, 7)} ${cause}`);
  for (let start = 0; start < content.length;) {
    const nameEnd = content.indexOf(0, start);
    const end = nameEnd + 1 + ID_BYTES;
    const [, mode = '', name = ''] =
      /^([0-7]{5,6}) (.*)$/s.exec(content.toString('utf8', start, nameEnd)) ?? [];
    const type = TYPES.get(Number.parseInt(mode, 8) & FORMAT_BITS);
    if (!type || end > content.length) throw refusal('is malformed');
    if (/^(\.{0,2}|\.git)$|\//i.test(name)) throw refusal('holds a name that git forbids');
    if (entries.has(name)) throw refusal('holds the same name twice');
    if (entries.size >= maxEntries) throw refusal(`holds more than ${maxEntries} files and folders`);
    entries.set(name, { type, oid: content.toString('hex', nameEnd + 1, end) });
    start = end;
  }
  return new Map([...entries].sort(([left], [right]) => (left < right ? -1 : 1)));
}
