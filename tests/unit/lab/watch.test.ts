import { Readable } from 'node:stream';
import { describe, expect, it, onTestFinished } from 'vitest';
import { watch } from '../../../lab/api/watch.js';

const item = (name: string, resourceVersion: string) => ({ metadata: { name, uid: name, resourceVersion } });
const list = (resourceVersion: string, ...items: object[]) => ({
  kind: 'PodList',
  metadata: { resourceVersion },
  items,
});
const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;

/** Plays back breaks that a real server cannot be made to produce on cue. A stream is a list of chunks. */
async function play(lists: object[], streams: string[][]) {
  const events: string[] = [];
  const resumedFrom: string[] = [];
  let finish: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const connection = {
    request: async () => lists.shift(),
    async stream(path: string) {
      resumedFrom.push(path.split('resourceVersion=')[1]);
      const chunks = streams.shift();
      if (chunks) return Readable.from(chunks, { objectMode: false });
      finish();
      throw new Error('connection refused');
    },
  };
  onTestFinished(
    await watch(connection, '/pods', (type, { metadata }) =>
      events.push(`${type} ${metadata.name}@${metadata.resourceVersion}`),
    ),
  );
  await finished;
  return { events, resumedFrom };
}

describe('a watch', () => {
  it('resumes after the last whole event or bookmark', async () => {
    const [second, third] = [line('MODIFIED', item('a', '2')), line('DELETED', item('a', '3'))];
    const { events, resumedFrom } = await play(
      [list('1', item('a', '1'))],
      [
        [second.slice(0, 9), second.slice(9), third.slice(0, 9)],
        [third, line('BOOKMARK', item('', '7'))],
      ],
    );

    expect(events).toEqual(['ADDED a@1', 'MODIFIED a@2', 'DELETED a@3']);
    expect(resumedFrom).toEqual(['1', '2', '7']);
  });

  it('delivers the differences when its history is gone', async () => {
    const { events, resumedFrom } = await play(
      [
        list('3', item('same', '1'), item('edited', '2'), item('gone', '3')),
        list('9', item('same', '1'), item('edited', '8'), item('new', '9')),
      ],
      [[line('ERROR', { code: 410, message: 'too old resource version' })]],
    );

    expect(events.slice(3)).toEqual(['DELETED gone@3', 'MODIFIED edited@8', 'ADDED new@9']);
    expect(resumedFrom).toEqual(['3', '9']);
  });
});
