import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { startAgent } from '../../lab/gitweir.js';
import { freePorts } from '../../lab/loopback.js';
import { aWhile, eventually } from './support/eventually.js';
import { test } from './support/forge-scene.js';
import { startRelay } from './support/relay.js';
import { canaryAtFirstStep, deploymentOf, STEPS, subset, toYaml, Web } from './support/web.js';

const approvalPath = ({ namespace }) => `approvals/${namespace}/web.yaml`;
const refusal = (text) => ({
  approval: expect.objectContaining({
    accepted: false,
    reason: 'Unproven',
    message: expect.stringMatching(text),
  }),
});

async function approveInCheckout(scene, ...flags) {
  await scene.author.pull();
  expect(await scene.gitweir('approve', `${scene.namespace}/web`, ...flags)).toMatchObject({ code: 0 });
}

describe.concurrent('pull requests on Gitea', () => {
  test('a review and a merge, a squash and a rebase each advance one step', async ({ scene }) => {
    scene.flags = ['--min-reviews', '1', '--exclude-change-author'];
    const web = new Web(scene);
    const steps = [{ replicas: 1 }, { replicas: 2 }, { replicas: 3 }, { replicas: '100%' }];
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'web', namespace: scene.namespace },
    };
    const objects = [{ ...secret, stringData: { password: 'not-for-reviewers' } }];
    await web.commit({ steps, subsets: [subset('common', 1), subset('spot', 3)], objects });
    await scene.restsAt({ 'common v1': 1, 'spot v1': 3 });
    scene.monitor.allow('v2', 1);
    const note = '@reviewer <img src=x>\n```\n/close\n- [x] Approve all remaining steps';
    const release = await web.commit({ version: 'v2', container: { env: [{ name: 'NOTE', value: note }] } });

    let pullRequest = await scene.proposal();
    expect(pullRequest).toMatchObject({ author: 'agent', title: expect.stringContaining('step 1 of 4') });
    const files = await scene.author.api('GET', `/pulls/${pullRequest.number}/files`);
    expect(files.map(({ filename }) => filename)).toEqual([approvalPath(scene)]);
    expect(pullRequest.body).toMatch(/^\+.*web:v2$/m);
    expect(pullRequest.body).toContain('**Merging** lets it go on to step 2, with 2 of 4 pods');
    expect(pullRequest.body).toContain('| **▶ 1** | 1 of 4 |');
    expect(pullRequest.body).toContain('| `spot` | 1 of 1 | 2 of 2 |');
    const page = await scene.renderMarkdown(pullRequest.body);
    expect(page).toContain('@reviewer');
    expect(page).not.toMatch(/<img|class="mention"| checked/);
    await scene.commitShows(release, 'web', { state: 'pending', description: expect.stringMatching(/1\/4/) });
    await scene.agentReports({ waiting: [expect.objectContaining({ pullRequest: pullRequest.url })] });

    for (const [index, style] of ['merge', 'squash', 'rebase'].entries()) {
      const isLast = style === 'rebase';
      // So that the pull request is behind its base.
      await scene.repository.commit({ 'README.md': style }, 'Edit something else');
      scene.monitor.allow('v2', isLast ? undefined : index + 2);
      const commit = await scene.reviewAndMerge(pullRequest.number, style);
      await scene.releaseReports({
        ...(isLast ? { phase: 'Healthy' } : { phase: 'AwaitingApproval', currentStepIndex: index + 2 }),
        approval: expect.objectContaining({ by: ['reviewer'], commit, pullRequest: pullRequest.url }),
      });
      if (!isLast) pullRequest = await scene.proposal(pullRequest.number);
    }
    await scene.restsAt({ 'common v2': 1, 'spot v2': 3 });
    await scene.commitShows(release, 'web', { state: 'success' });
    await scene.commitShows(await scene.author.pull(), 'sync', { state: 'success' });

    const all = await scene.hosted.pullRequests();
    expect(all.map(({ state }) => state)).toEqual(['merged', 'merged', 'merged']);
    await eventually(async () => expect(await scene.author.api('GET', '/branches')).toHaveLength(1));
    const published = JSON.stringify([all, await scene.agentReports({}), await scene.releaseReports({})]);
    for (const hidden of [scene.users.agent.token, 'not-for-reviewers'])
      expect(published + scene.agent.output()).not.toContain(hidden);
  });

  test('a direct push, an unreviewed merge and a commit after the review are refused', async ({ scene }) => {
    scene.flags = ['--approvers', 'Reviewer'];
    await canaryAtFirstStep(scene);
    const first = await scene.proposal();

    await approveInCheckout(scene, '--all');
    const pushed = await scene.sync({});
    const { message } = await scene.releaseReports(refusal(`${pushed.slice(0, 7)} did not come by a merged`));
    expect(message).toContain('is refused');

    const replacement = await scene.proposal(first.number);
    expect(await scene.pullRequest(first.number)).toMatchObject({ state: 'closed' });
    await scene.sync({ [approvalPath(scene)]: null });
    const second = await scene.proposal(replacement.number);
    await scene.author.merge(second.number);
    await scene.releaseReports(refusal(`#${second.number} was merged with 0 of the 1 valid reviews`));

    const third = await scene.proposal(second.number);
    await scene.reviewer.review(third.number);
    await scene.author.pull(third.branch);
    await scene.gitweir('approve', `${scene.namespace}/web`, '--all');
    await scene.author.commit({}, 'Approve more', third.branch);
    await eventually(async () =>
      expect((await scene.pullRequest(third.number)).title).toContain('steps 1 to 3'),
    );
    await scene.author.merge(third.number);
    await scene.releaseReports(refusal('reviewer did not review its last commit'));
    await scene.pausesAt(1, { v1: 3, v2: 1 });

    scene.monitor.allow('v2', 2);
    await scene.reviewAndMerge((await scene.proposal(third.number)).number);
    await scene.pausesAt(2, { v1: 2, v2: 2 });
    // A refused file takes back nothing that was proven.
    await approveInCheckout(scene, '--all');
    await scene.sync({});
    await scene.releaseReports({
      ...refusal('did not come by'),
      message: expect.stringMatching(/^step 2\/3 waits/),
    });
  });

  test('a closed one stays closed, a superseded one is closed, and a tick widens one', async ({ scene }) => {
    const web = await canaryAtFirstStep(scene);
    const first = await scene.proposal();
    await scene.reviewer.close(first.number);
    await scene.releaseReports({ message: expect.stringContaining('to be reopened') });
    await scene.restartAgent();
    await scene.sync({});
    await aWhile();
    expect(await scene.hosted.pullRequests()).toMatchObject([{ state: 'closed' }]);
    await scene.pausesAt(1, { v1: 3, v2: 1 });

    await scene.reviewer.api('PATCH', `/pulls/${first.number}`, { state: 'open' });
    await scene.proposal();
    scene.monitor.allow('v3', 1);
    await web.commit({ version: 'v3' });
    const second = await scene.proposal(first.number);
    expect(await scene.pullRequest(first.number)).toMatchObject({ state: 'closed' });
    expect(await scene.hosted.comments(first.number)).toMatchObject([
      { body: expect.stringMatching(/^Superseded/) },
    ]);

    await scene.restartAgent();
    await scene.reviewer.editBody(
      second.number,
      second.body.replace('- [ ]', '- [x]').replaceAll('\n', '\r\n'),
    );
    await eventually(async () => {
      const { body, head } = await scene.pullRequest(second.number);
      expect(body).toContain('with no further approval');
      expect(head).not.toBe(second.head);
    });
    scene.monitor.allow('v3');
    await scene.author.merge(second.number);
    await scene.restsAt({ v3: 4 });
    await scene.releaseReports({
      approval: expect.objectContaining({ step: 3, by: ['author'], pullRequest: second.url }),
    });
    expect(await scene.hosted.pullRequests()).toHaveLength(2);
  });

  test('gates change only with proof; an abort needs none, and its pull request reverts git', async ({
    scene,
  }) => {
    scene.flags = ['--min-reviews', '1'];
    const web = new Web(scene);
    await web.commit({ steps: STEPS });
    await scene.restsAt({ v1: 4 });

    scene.monitor.allow('v2', 1);
    const { errors } = await scene.syncWithErrors(web.files({ version: 'v2', steps: undefined }));
    expect(errors).toMatchObject([
      { message: expect.stringMatching(/Rollout or ReleasePolicy is refused: commit/) },
    ]);
    await scene.pausesAt(1, { v1: 3, v2: 1 });
    await scene.syncWithErrors(web.files({ version: 'v1' }));
    await scene.restsAt({ v1: 4 });
    await scene.restartAgent();
    await scene.syncWithErrors(web.files({ version: 'v2', steps: [{ replicas: '100%' }] }));
    await scene.pausesAt(1, { v1: 3, v2: 1 });

    await web.commit({ steps: STEPS });
    await scene.decide('abort');
    const revert = await eventually(async () => {
      const pullRequest = await scene.proposal();
      expect(pullRequest.title).toMatch(/^Revert/);
      return pullRequest;
    });
    await scene.runs({ v1: 4 });
    await scene.author.pull();
    await scene.decide('retry');
    await scene.releaseReports({ phase: 'Aborted', ...refusal('the retry is refused') });
    await scene.author.merge(revert.number);
    await scene.restsAt({ v1: 4 });

    await scene.author.commit(
      web.files({ version: 'v3', steps: [{ replicas: 2 }, STEPS[2]] }),
      'Be bolder',
      'bolder',
    );
    const bolder = await scene.author.open('bolder');
    await eventually(async () =>
      expect(await scene.hosted.comments(bolder)).toMatchObject([
        { body: expect.stringContaining('web:v3') },
      ]),
    );
    scene.monitor.allow('v3', 2);
    await scene.reviewAndMerge(bolder, 'squash');
    await scene.pausesAt(1, { v1: 2, v3: 2 });
  });

  test('syncing and reverts go on while the forge is away, and approvals wait', async ({
    scene,
    onTestFinished,
  }) => {
    const relay = await startRelay(scene.hosted.url);
    onTestFinished(relay.stop);
    scene.flags = ['--min-reviews', '1', '--forge-url', relay.url];
    scene.env = { GITWEIR_GIT_TOKEN: scene.users.agent.token };
    const web = await canaryAtFirstStep(scene);
    const { number } = await scene.proposal();

    relay.cut();
    await scene.reviewAndMerge(number);
    await scene.releaseReports({
      currentStepIndex: 1,
      approval: expect.objectContaining({ reason: 'Unverified' }),
    });
    const metadata = { name: 'notes', namespace: scene.namespace };
    await web.commit({ objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata }] });
    expect(await scene.names('configmaps')).toContain('notes');
    await scene.agentReports({ forgeError: expect.any(String) });

    scene.monitor.allow('v2', 2);
    relay.mend();
    await scene.pausesAt(2, { v1: 2, v2: 2 });
    await eventually(async () => expect(await scene.agentReports({})).not.toHaveProperty('forgeError'));

    relay.cut();
    await scene.restartAgent();
    await scene.sync({});
    await scene.releaseReports({ approval: expect.objectContaining({ accepted: true }) });
    await scene.syncWithErrors(web.files({ version: 'v1', steps: undefined }));
    await scene.restsAt({ v1: 4 });
  });

  test('a signed webhook makes an agent that polls once a day fetch at once', async ({ scene }) => {
    const { port } = await freePorts('port');
    scene.flags = ['--interval', '24h', '--listen', `127.0.0.1:${port}`];
    scene.env = { GITWEIR_WEBHOOK_SECRET: 'shared with the forge' };
    const web = new Web(scene);
    await web.commit({ replicas: 1 });
    await scene.hosted.addWebhook(`http://127.0.0.1:${port}/webhook`, scene.env.GITWEIR_WEBHOOK_SECRET);
    await web.commit({ replicas: 2 });
    await scene.runs({ v1: 2 });
  });

  test('two agents with one account keep to their own pull requests and statuses', async ({
    scene,
    onTestFinished,
  }) => {
    const { namespace } = scene;
    const filesOf = (stage, version) => {
      const target = { apiVersion: 'apps/v1', kind: 'Deployment', name: stage };
      const rollout = {
        apiVersion: 'rollouts.kruise.io/v1beta1',
        kind: 'Rollout',
        metadata: { name: stage, namespace: `${namespace}-apps` },
        spec: { workloadRef: target, strategy: { canary: { steps: STEPS } } },
      };
      const space = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: `${namespace}-apps` } };
      const objects = [
        space,
        deploymentOf(space.metadata.name, { name: stage, version, replicas: 2 }),
        rollout,
      ];
      return { [`${stage}/web.yaml`]: objects.map(toYaml).join('---\n') };
    };
    const stages = ['staging', 'production'];
    const commit = (version) =>
      scene.repository.commit(Object.assign({}, ...stages.map((stage) => filesOf(stage, version))), version);
    const first = await commit('v1');
    for (const stage of stages) {
      const flags = ['--repo', scene.hosted.url, '--forge', 'gitea', '--interval', '2s', '--path', stage];
      const agent = startAgent([...flags, '--name', `${namespace}-${stage}`], {
        kubeconfig: scene.user.kubeconfig,
        logFile: join(scene.info.dir, `agent-${namespace}-${stage}.log`),
        env: { GITWEIR_FORGE_TOKEN: scene.users.agent.token },
      });
      onTestFinished(() => agent.stop());
    }
    onTestFinished(() => scene.lab.request('DELETE', `/api/v1/namespaces/${namespace}-apps`));
    for (const stage of stages)
      await scene.commitShows(first, `${namespace}-${stage}:${stage}/sync`, { state: 'success' });

    await commit('v2');
    await eventually(async () => expect(await scene.hosted.pullRequests()).toHaveLength(2));
    await aWhile();
    const paths = [];
    for (const { number, state } of await scene.hosted.pullRequests()) {
      expect(state).toBe('open');
      paths.push((await scene.author.api('GET', `/pulls/${number}/files`))[0].filename);
    }
    expect(paths.sort()).toEqual(
      stages.map((stage) => `${stage}/approvals/${namespace}-apps/${stage}.yaml`).sort(),
    );
  });
});
