import { randomUUID } from 'node:crypto';
import { beforeAll, expect, inject, onTestFinished, test } from 'vitest';
import { connectForge } from '../../agent/forge/api/connect.js';
import { connectGitea } from '../../lab/forge/gitea.js';
import { approval, image, proverFor, refused, rollout } from '../support/proofs.js';

const gitea = connectGitea(inject('gitea'));
const users = {};

beforeAll(async () => {
  for (const role of ['author', 'reviewer', 'reader', 'agent'])
    users[role] = await gitea.createUser(`proofs-${role}`);
});

async function setUp(rules = {}) {
  const { author: owner, reviewer, reader, agent } = users;
  const hosted = await gitea.createRepository({
    name: randomUUID(),
    owner,
    writers: [reviewer, agent],
    readers: [reader],
  });
  const env = { GITWEIR_FORGE_TOKEN: agent.token };
  const { forge, gitCredentials } = await connectForge({
    kind: 'gitea',
    repository: hosted.url,
    branch: 'main',
    env,
  });
  onTestFinished(() => forge.disconnect());
  const people = Object.fromEntries(Object.entries(users).map(([role, user]) => [role, hosted.as(user)]));

  async function propose(commits, by = people.author) {
    const branch = randomUUID();
    for (const files of commits) await by.commit(files, 'Change', branch);
    return by.open(branch);
  }
  async function accept(number, style = 'merge', by = people.reviewer) {
    await by.review(number);
    return people.author.merge(number, style);
  }
  return {
    ...people,
    propose,
    accept,
    start: await people.author.commit({ ...image('v1'), ...rollout() }, 'Start'),
    prove: proverFor({ url: hosted.url, credentials: gitCredentials }, { minReviews: 1, ...rules }, forge),
  };
}

test('neither a reviewed pull request that merely keeps an approval, nor a reader, vouches for it', async () => {
  const { author, reader, propose, accept, prove } = await setUp();
  await author.commit(approval(3), 'Slip in');
  expect(await prove.approval(await accept(await propose([image('v2')])))).toEqual(
    refused('did not come by'),
  );

  const tip = await accept(await propose([approval(1)]), 'merge', reader);
  expect(await prove.approval(tip)).toEqual(refused('reader may not approve'));
});

test('what is slipped into a merge commit by hand was not reviewed', async () => {
  const { author, reviewer, propose, prove, start } = await setUp();
  await author.api('PATCH', '', { has_pull_requests: true, allow_manual_merge: true });
  const number = await propose([{ ...approval(1), ...rollout(2) }]);
  await reviewer.review(number);
  const head = await author.git('rev-parse', 'HEAD');

  await author.commit({ ...approval(6), ...rollout(4) }, 'Widen', 'scratch');
  const tip = await author.git('commit-tree', 'HEAD^{tree}', '-p', start, '-p', head, '-m', 'Merge');
  await author.git('push', 'origin', `${tip}:refs/heads/main`);
  await author.api('POST', `/pulls/${number}/merge`, { Do: 'manually-merged', MergeCommitID: tip });

  expect(await author.api('GET', `/pulls/${number}`)).toMatchObject({ merged: true, merge_commit_sha: tip });
  expect(await prove.approval(tip)).toHaveProperty('refusal');
  expect(await prove.gates(tip, start)).toEqual(refused(`differs from what #${number} showed`));
});

test('no author of the change since the stable revision may approve it, if the rules say so', async () => {
  const { author, reviewer, agent, propose, accept, prove, start } = await setUp({
    excludeChangeAuthor: true,
  });
  await reviewer.commit(image('v2'), 'Change much');
  const later = await author.commit(image('v3'), 'Change little');
  const tip = await accept(await propose([approval(1)], agent));

  expect(await prove.approval(tip, start)).toEqual(refused('reviewer is an author of the change'));
  expect(await prove.approval(tip, await author.git('rev-parse', `${later}^`))).toHaveProperty('proof');
});

test('gates: pull requests side by side count, and none covers for a push before it', async () => {
  const { author, agent, propose, accept, prove, start } = await setUp();
  const [one, other] = [await propose([rollout(3), rollout(2)]), await propose([rollout(1, 8)])];
  const first = await accept(one, 'rebase');
  const second = await accept(other);
  expect(await prove.gates(second, first)).toMatchObject({
    proof: { by: ['proofs-reviewer'], commit: second },
  });
  expect(await prove.gates(second, start)).toHaveProperty('proof');
  expect(await prove.gates(second, start, Date.now() + 60_000)).toEqual(
    refused('older than the gates in force'),
  );

  const pushed = await author.commit(rollout(4, 8), 'Slip in');
  const covered = await accept(await propose([rollout(4, 7)]), 'squash');
  expect(await prove.gates(covered, second)).toEqual(refused(`${pushed.slice(0, 7)} did not come by`));

  await author.commit(rollout(2, 8), 'Revert');
  const viaAgent = await accept(await propose([{ 'rollout.yaml': null }], agent));
  expect(await prove.gates(viaAgent, second)).toEqual(refused("is the agent's"));
});
