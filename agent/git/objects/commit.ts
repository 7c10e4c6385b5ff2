import type { CommitRecord } from '../archive.js';
import { GitError } from '../errors.js';

const LINEAGE = /^tree ([0-9a-f]{40})\n((?:parent [0-9a-f]{40}\n)*)/;
const LONGEST_COMMIT = 2 ** 20;

/** As in git, only the parents that directly follow the tree count. */
export function lineageOf(id: string, content: Buffer): { tree: string; parents: string[] } {
  const [, tree, parents = ''] = LINEAGE.exec(content.toString('latin1', 0, LONGEST_COMMIT)) ?? [];
  if (!tree) throw new GitError(`commit ${id.slice(0, 7)} is malformed`);
  return { tree, parents: parents.match(/[0-9a-f]{40}/g) ?? [] };
}

export function parseCommit(id: string, content: Buffer): CommitRecord {
  if (content.length > LONGEST_COMMIT) throw new GitError(`commit ${id.slice(0, 7)} is larger than 1 MiB`);
  // Latin-1 keeps every byte, and a signature covers bytes, whatever their encoding.
  const text = content.toString('latin1');
  const headEnd = text.includes('\n\n') ? text.indexOf('\n\n') + 1 : text.length;
  // A line that starts with a space continues the header above it.
  const headers = text.slice(0, headEnd).split(/(?<=\n)(?! )/);
  const valuesOf = (name: string): string[] =>
    headers.filter((header) => header.startsWith(`${name} `)).map((header) => header.slice(name.length + 1));

  const [author = ''] = valuesOf('author');
  const [committer = ''] = valuesOf('committer');
  const [subject = ''] = text.slice(headEnd).replace(/^\n+/, '').split('\n', 1);
  const armoured = valuesOf('gpgsig').join('').replaceAll('\n ', '\n');
  const signed =
    headers.filter((header) => !/^gpgsig(-sha256)? /.test(header)).join('') + text.slice(headEnd);
  return {
    id,
    parents: lineageOf(id, content).parents,
    subject: asUtf8(subject),
    authorName: asUtf8(author.split('<', 1).join('')),
    committedAt: Number(/> (\d{1,12}) /.exec(committer)?.[1] ?? 0) * 1000,
    ...(armoured && { signature: { armoured, payload: Buffer.from(signed, 'latin1') } }),
  };
}

function asUtf8(latin1: string): string {
  return Buffer.from(latin1, 'latin1').toString().trim();
}
