import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';
import { connectForge } from '../../../agent/forge/api/connect.js';
import { connectGitea } from '../../../lab/forge/gitea.js';
import { fileOf, FIRST_FILES, type Stage } from './stage.js';

const EVENTS = { approve: 'APPROVED', requestChanges: 'REQUEST_CHANGES', comment: 'COMMENT' } as const;

export async function giteaStage(): Promise<Stage> {
  const gitea = connectGitea(inject('gitea'));
  const users = {};
  for (const role of ['agent', 'author', 'reviewer', 'reader']) users[role] = await gitea.createUser(role);
  const repository = await gitea.createRepository({
    name: 'shop',
    owner: users.author,
    writers: [users.agent, users.reviewer],
    readers: [users.reader],
  });
  const as = (role) => repository.as(users[role]);
  const author = as('author');
  const lastReview = new Map();
  await author.commit(FIRST_FILES, 'Start');

  return {
    agent: 'agent',
    async connect(branch = 'main') {
      const env = { GITWEIR_FORGE_TOKEN: users.agent.token };
      return (await connectForge({ kind: 'gitea', repository: repository.url, branch, env })).forge;
    },
    push: (branch, files) => author.commit(files, 'Change', branch),
    async pushEach(branches) {
      const heads = {};
      for (const branch of branches) {
        await author.git('checkout', '--quiet', '-B', branch, 'origin/main');
        writeFileSync(join(author.workDir, fileOf(branch)), 'new');
        await author.git('add', '--all');
        await author.git('commit', '--quiet', '--message', 'Change');
        heads[branch] = await author.git('rev-parse', 'HEAD');
      }
      await author.git('push', '--quiet', 'origin', ...branches);
      return heads;
    },
    open: (branch, base) => author.open(branch, { base }),
    async openFromFork(branch) {
      await (await as('reader').fork()).commit({ 'forked.yaml': 'new' }, 'Change', branch);
      return as('reader').open(`reader:${branch}`);
    },
    retarget: (number, base) => author.api('PATCH', `/pulls/${number}`, { base }),
    async review(number, by, verdict) {
      lastReview.set(by, await as(by).review(number, EVENTS[verdict]));
    },
    withdrawApproval: (number) =>
      author.api('POST', `/pulls/${number}/reviews/${lastReview.get('reviewer')}/dismissals`, {
        message: 'No.',
      }),
    merge: (number, style) => as('reviewer').merge(number, style),
    comment: (number, by, body) => as(by).comment(number, body),
    async inspect(branch) {
      if ((await author.git('ls-remote', 'origin', `refs/heads/${branch}`)) === '') return undefined;
      const sha = await author.pull(branch);
      const [parents, message] = (await author.git('show', '--no-patch', '--format=%P%n%s')).split('\n');
      const paths = (await author.git('ls-files', '-z')).split('\0').filter(Boolean);
      const files = Object.fromEntries(
        paths.map((path) => [path, readFileSync(join(author.workDir, path), 'latin1')]),
      );
      return { sha, parents: parents.split(' '), message, files };
    },
  };
}
