import { describe, expect, it } from 'vitest';
import { diffLines } from '../../../agent/plan/text-diff.js';
import { deployment, template } from '../manifests/repository.js';

const numbered = (count: number, word: string) => Array.from({ length: count }, (_, at) => `${word}${at}`);

describe('diffLines', () => {
  it('shows a change in its context, under the fields that hold it', () => {
    const after = deployment({ template: template('web', { image: 'example.test/app:v2' }) });
    expect(diffLines(deployment(), after)).toEqual([
      '@@ spec.template @@',
      '     spec:',
      '       containers:',
      '         - name: main',
      '-          image: example.test/app:v1',
      '+          image: example.test/app:v2',
    ]);
  });

  it('ignores key order and undefined members', () => {
    expect(diffLines({ a: 1, b: [{ c: 2, d: 3 }] }, { b: [{ d: 3, c: 2 }], a: 1, e: undefined })).toEqual([]);
    expect(diffLines(undefined, undefined)).toEqual([]);
  });

  it('takes undefined as absent', () => {
    expect(diffLines(undefined, { b: 'no', a: 1 })).toEqual(['+a: 1', '+b: "no"']);
    expect(diffLines({ a: 1 }, undefined)).toEqual(['-a: 1']);
  });

  it('compares a text of many lines line by line, in separate hunks', () => {
    const lines = numbered(30, 'line');
    const edited = lines.with(10, 'first').with(25, 'second');
    const diff = diffLines({ data: { text: lines.join('\n') } }, { data: { text: edited.join('\n') } });
    expect(diff.filter((line) => !line.startsWith(' '))).toEqual([
      '@@ data.text @@',
      '-    line10',
      '+    first',
      '@@ data.text @@',
      '-    line25',
      '+    second',
    ]);
  });

  it('cuts a long diff and a long line, and says so', () => {
    const diff = diffLines(numbered(5_000, 'old'), numbered(5_000, 'new'));
    expect(diff).toHaveLength(301);
    expect(diff.at(-1)).toBe('@@ changed lines left out: 9700 @@');
    expect(diffLines(undefined, 'x'.repeat(999))).toEqual([`+${'x'.repeat(299)}… (700 more characters)`]);
  });
});
