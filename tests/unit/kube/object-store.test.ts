import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ObjectStore } from '../../../agent/kube/object-store.js';

function web(version: number, uid = 'first', more = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web', uid, resourceVersion: `${version}`, ...more },
  };
}

function storeWith(...objects: ReturnType<typeof web>[]) {
  const store = new ObjectStore(({ metadata }) => metadata.uid);
  store.beginList()(objects, '5');
  return store;
}

describe('our own writes in the store', () => {
  it('survive a lagging event, and their echo still reports the state before them', () => {
    const store = storeWith(web(5));
    store.record(web(10));
    store.observe(web(9), false);
    expect(store.get('web')).toEqual(web(10));
    expect(store.observe(web(10), false)).toEqual({ object: web(10), previous: web(9) });
  });

  it('survive a list that began earlier', () => {
    const store = storeWith();
    const finishList = store.beginList();
    store.record(web(10));
    expect(finishList([], '8')).toEqual([]);
    expect(store.all()).toEqual([web(10)]);
  });

  it('survive the late deletion of an older namesake', () => {
    const store = storeWith(web(5));
    store.record(web(7, 'second'));
    store.observe(web(6), true);
    store.forget(web(5));
    expect([store.indexed('first'), store.indexed('second')]).toEqual([[], [web(7, 'second')]]);
  });

  it('do not bring back an object whose deletion was seen', () => {
    const store = storeWith(web(5));
    store.observe(web(7), true);
    store.record(web(6));
    expect(store.all()).toEqual([]);
  });

  it('keep a deleted object hidden from lagging events, late answers and earlier lists', () => {
    const store = storeWith(web(5));
    const finishList = store.beginList();
    store.forget(web(5));
    store.observe(web(6), false);
    store.record(web(8));
    finishList([web(7)], '7');
    expect(store.all()).toEqual([]);
  });

  it('show a deleted object again while it lingers as terminating', () => {
    const store = storeWith(web(5));
    const terminating = web(6, 'first', { deletionTimestamp: '2026-01-01T00:00:00Z' });
    store.forget(web(5));
    store.observe(terminating, false);
    expect(store.all()).toEqual([terminating]);
  });

  it('are dropped once the watch has passed them by', () => {
    const store = storeWith();
    store.record(web(6));
    store.bookmark(web(7));
    expect(store.all()).toEqual([]);
  });

  it('never take the view back in time, however answers and events interleave', () => {
    const steps = fc.array(fc.constantFrom('write', 'delete', 'event', 'answer'), { size: 'medium' });
    fc.assert(
      fc.property(steps, fc.infiniteStream(fc.nat()), (actions, choices) => {
        const store = storeWith();
        const [events, answers] = [[], []];
        let [version, newestShown, live] = [5, 0, undefined];
        const gone = new Set();
        const act = {
          write() {
            live = web(++version, live?.metadata.uid ?? `uid-${version}`);
            events.push([live, false]);
            answers.push(['record', live]);
          },
          delete() {
            if (!live) return;
            events.push([web(++version, live.metadata.uid), true]);
            answers.push(['forget', live]);
            live = undefined;
          },
          event() {
            if (events.length === 0) return;
            const [object, deleted] = events.shift();
            store.observe(object, deleted);
            if (deleted) gone.add(object.metadata.uid);
          },
          answer() {
            if (answers.length === 0) return;
            const [[method, object]] = answers.splice(choices.next().value % answers.length, 1);
            store[method](object);
            if (method === 'forget') gone.add(object.metadata.uid);
          },
        };
        for (const action of [...actions, ...actions.map(() => 'event')]) {
          act[action]();
          const shown = store.get('web')?.metadata;
          if (!shown) continue;
          expect(gone.has(shown.uid)).toBe(false);
          expect(Number(shown.resourceVersion)).toBeGreaterThanOrEqual(newestShown);
          newestShown = Number(shown.resourceVersion);
        }
        expect(store.get('web')).toEqual(live);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('a new list', () => {
  it('reports nothing for what did not change', () => {
    expect(storeWith(web(5)).beginList()([web(5)], '9')).toEqual([]);
  });

  it('reports a replaced object as a deletion and an addition', () => {
    const changes = storeWith(web(5)).beginList()([web(8, 'second')], '9');
    expect(changes).toEqual([{ object: web(5) }, { object: web(8, 'second') }]);
  });

  it('reports the loss of an object that only our own write had shown', () => {
    const store = storeWith();
    store.record(web(6));
    expect(store.beginList()([], '9')).toEqual([{ object: web(6) }]);
  });

  it('follows a cluster that was restored to older versions', () => {
    const store = storeWith(web(5));
    store.record(web(6));
    store.beginList()([web(2)], '3');
    expect([store.all(), store.version]).toEqual([[web(2)], '3']);
  });
});
