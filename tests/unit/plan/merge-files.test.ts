import { expect, test } from 'vitest';
import { mergeFiles } from '../../../agent/plan/merge-files.js';
import { filesOf } from './snapshots.js';

function merge(base, tip, head) {
  const result = mergeFiles(filesOf(base), filesOf(tip), filesOf(head));
  if ('conflicts' in result) return result.conflicts;
  return Object.fromEntries(result.files.map(({ path, content }) => [path, Buffer.from(content).toString()]));
}

test('each side keeps what it alone adds, edits and deletes', () => {
  const base = { a: '1', b: '1', c: '1', d: '1', same: '1' };
  const tip = { a: '2', b: '1', d: '1', same: '2', ours: '1' };
  const head = { a: '1', b: '2', c: '1', same: '2', theirs: '1' };
  expect(merge(base, tip, head)).toEqual({ a: '2', b: '2', same: '2', ours: '1', theirs: '1' });
});

test('a file that both sides edit is merged by line, byte for byte', () => {
  expect(merge({ a: 'ä\r\n2\n3' }, { a: 'ö\r\n2\n3' }, { a: 'ä\r\n2\n四' })).toEqual({ a: 'ö\r\n2\n四' });
});

test.each([
  ['one line edited twice', { a: '1\n' }, { a: '2\n' }, { a: '3\n' }],
  ['an edit of a deleted file', { a: '1\n' }, {}, { a: '3\n' }],
  ['two new files of one name', {}, { a: '2\n' }, { a: '3\n' }],
  ['a binary file', { a: '1\n\0\n3' }, { a: '2\n\0\n3' }, { a: '1\n\0\n4' }],
])('%s is a conflict', (_, base, tip, head) => {
  expect(merge(base, tip, head)).toEqual(['a']);
});
