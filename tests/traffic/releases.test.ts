import { describe, expect } from 'vitest';
import { eventually } from '../cluster/support/eventually.js';
import { leavesNoTrace, routed, TESTER } from '../cluster/support/routed-web.js';
import { test } from '../cluster/support/scene.js';
import { subset, Web } from '../cluster/support/web.js';
import { countBy } from '../support/expected.js';
import { lost, startLoad } from './support/load.js';
import { answerOf, answersWith } from './support/site.js';
import { describeEachVia } from './support/via.js';

const STEPS = [
  { replicas: 1, matches: TESTER },
  { replicas: '75%', traffic: '30%', matches: TESTER },
];

/** The answers to the next `count` requests like this one. */
async function nextAnswers(load, request, count) {
  const since = Date.now();
  const answers = () =>
    load.outcomes.filter((outcome) => outcome.request === request && outcome.sentAt > since);
  await eventually(() => expect(answers().length).toBeGreaterThanOrEqual(count));
  return countBy(answers().slice(0, count), answerOf);
}

describeEachVia((via) => {
  describe.concurrent.each(['Partition', 'Canary', 'BlueGreen'])('a %s release', (style) => {
    test('loses no request to a third revision, an abort, a revert, a promotion or a rollback', async ({
      scene,
      onTestFinished,
    }) => {
      const web = new Web(scene);
      const subsets = via === 'gateway' ? [subset('common', 1), subset('spot', 3)] : undefined;
      await web.commit({ ...routed(scene, via), style, subsets, steps: STEPS, extraPods: 4 });
      await scene.releaseReports({ phase: 'Healthy' });
      const anyone = { host: `${scene.namespace}.test`, via };
      const tester = { ...anyone, headers: { 'X-Tester': 'yes' } };
      await answersWith(anyone, 'v1');
      const load = startLoad([anyone, anyone, anyone, tester], 32, { onTestFinished });
      const openedAt = {};

      // On a busy machine Traefik may take longer than the grace period to follow.
      const testersGet = (version) =>
        eventually(async () => expect(await nextAnswers(load, tester, 5)).toEqual({ [version]: 5 }));
      async function headerOnly(version) {
        scene.monitor.allow(version, 1);
        await web.commit({ version });
        await scene.releaseReports({ phase: 'AwaitingApproval', currentStepIndex: 1, traffic: 'matches' });
        await testersGet(version);
      }
      async function weighted(version) {
        await headerOnly(version);
        openedAt[version] = Date.now();
        scene.monitor.allow(version, 3);
        await scene.decide('approve', '--step', '1');
        await scene.releaseReports({
          phase: 'AwaitingApproval',
          currentStepIndex: 2,
          traffic: 'matches + 30%',
        });
      }
      async function runsOnly(version) {
        await leavesNoTrace(scene);
        await scene.runs(subsets ? { [`common ${version}`]: 1, [`spot ${version}`]: 3 } : { [version]: 4 });
        await testersGet(version);
      }

      await headerOnly('v2');
      await weighted('v3');
      // Traefik's rotation is exact, but starts anew whenever another test changes a route.
      const shares = await eventually(async () => {
        const measured = await nextAnswers(load, anyone, 100);
        expect(Math.abs(measured.v3 - 30)).toBeLessThanOrEqual(3);
        return measured;
      });
      await testersGet('v3');

      await weighted('v4');
      await scene.decide('abort');
      await runsOnly('v1');

      await weighted('v5');
      await web.commit({ version: 'v1' });
      await runsOnly('v1');

      await weighted('v6');
      scene.monitor.allow('v6');
      await scene.decide('approve', '--all');
      await scene.releaseReports({ phase: 'Healthy' });
      await runsOnly('v6');

      await web.commit({ version: 'v1' });
      await runsOnly('v1');

      const outcomes = await load.stop();
      expect(lost(outcomes)).toEqual([]);
      const isLeak = (outcome) =>
        answerOf(outcome) !== 'v1' && !(outcome.sentAt > openedAt[answerOf(outcome)]);
      expect(outcomes.filter((outcome) => outcome.request === anyone && isLeak(outcome))).toEqual([]);
      console.info(`${style} via ${via}: ${outcomes.length} requests, ${shares.v3} of 100 at a weight of 30`);
    });
  });
});
