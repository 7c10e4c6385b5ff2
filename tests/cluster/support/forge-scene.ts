import { expect, inject, test as base } from 'vitest';
import { startGitea } from '../../../lab/forge/gitea.js';
import { eventually } from './eventually.js';
import { playScene, Scene } from './scene.js';

/** A scene whose repository is on a real Gitea. `scene.repository` is the author's checkout. */
async function openForgeScene({ gitea, users }) {
  const scene = await Scene.open(inject('lab'));
  const { author, reviewer, agent } = users;
  const hosted = await gitea.createRepository({
    name: scene.namespace,
    owner: author,
    writers: [reviewer, agent],
  });
  const startAgent = scene.startAgent.bind(scene);
  return Object.assign(scene, {
    users,
    hosted,
    repository: { ...hosted.as(author), url: hosted.url },
    author: hosted.as(author),
    reviewer: hosted.as(reviewer),
    /** Set them before the first commit. */
    flags: [],
    env: {},

    startAgent() {
      // Each poll costs Gitea several git processes.
      startAgent(['--forge', 'gitea', '--interval', '2s', ...scene.flags], {
        GITWEIR_FORGE_TOKEN: agent.token,
        ...scene.env,
      });
    },

    async restartAgent() {
      await scene.agent.kill();
      scene.startAgent();
    },

    /** The pull request that the Release names, once there is an open one later than `after`. */
    proposal(after = 0) {
      return eventually(async () => {
        const { pullRequest } = (await scene.get('releases')).status;
        expect(pullRequest.number).toBeGreaterThan(after);
        expect(pullRequest.state).toBe('open');
        return scene.pullRequest(pullRequest.number);
      });
    },

    async pullRequest(number) {
      return (await hosted.pullRequests()).find((pullRequest) => pullRequest.number === number);
    },

    async reviewAndMerge(number, style = 'merge') {
      await scene.reviewer.review(number);
      return scene.reviewer.merge(number, style);
    },

    async renderMarkdown(text) {
      const response = await fetch(`${gitea.url}/api/v1/markdown`, {
        method: 'POST',
        headers: {
          authorization: `Basic ${btoa(`${author.login}:${author.password}`)}`,
          'content-type': 'application/json',
        },
        body: JSON.stringify({ Text: text, Mode: 'comment', Context: hosted.pageUrl }),
      });
      return response.text();
    },

    /** Waits until the latest status of a context that ends in `name` is this. */
    commitShows(commit, name, expected) {
      return eventually(async () => {
        const statuses = await hosted.statuses(commit);
        expect(statuses.findLast(({ context }) => context.endsWith(`/${name}`))).toMatchObject(expected);
      });
    },
  });
}

export const test = base.extend({
  forge: [
    // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from the pattern
    async ({}, use) => {
      const gitea = await startGitea();
      try {
        const logins = ['author', 'reviewer', 'agent'];
        const users = await Promise.all(logins.map(async (login) => [login, await gitea.createUser(login)]));
        await use({ gitea, users: Object.fromEntries(users) });
      } finally {
        await gitea.stop();
      }
    },
    { scope: 'file' },
  ],
  scene: async ({ task, forge }, use) => playScene(await openForgeScene(forge), task, use),
});
