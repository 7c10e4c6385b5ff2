import { setTimeout as sleep } from 'node:timers/promises';
import { drawRelease } from '../../agent/report/draw-release.js';
import type { Release } from '../../schemas/types/release.js';
import type { GiteaUser } from '../forge/api.js';
import type { Gitea } from '../forge/gitea.js';
import type { GiteaRepository } from '../forge/repository.js';
import { connectLab, type LabInfo } from '../lab.js';
import type { Host } from './host.js';
import type { Screen } from './screen.js';
import { RELEASE } from './story.js';

const REDRAW_MS = 300;

/** The demo's repository on Gitea, where only a reviewed pull request approves a step. */
export async function hostOnForge(gitea: Gitea): Promise<Host> {
  const author = await gitea.createUser('author');
  const reviewer = await gitea.createUser('reviewer');
  const agent = await gitea.createUser('gitweir');
  const hosted = await gitea.createRepository({
    name: 'shop',
    owner: author,
    writers: [reviewer, agent],
    public: true,
  });
  return {
    repository: { ...hosted.as(author), url: hosted.url },
    flags: ['--forge', 'gitea', '--min-reviews', '1'],
    env: { GITWEIR_FORGE_TOKEN: agent.token },
    invitation: invitation(hosted, author, reviewer),
  };
}

/** Draws the release as it changes, until `signal` aborts. */
export async function follow(lab: LabInfo, screen: Screen, signal: AbortSignal): Promise<void> {
  const cluster = connectLab(lab);
  while (!signal.aborted) {
    // Whoever plays with the cluster may have deleted it.
    const release = await cluster.request<Release>('GET', RELEASE).catch(() => undefined);
    if (release) screen.draw(drawRelease(release));
    await sleep(REDRAW_MS);
  }
}

function invitation({ pageUrl }: GiteaRepository, author: GiteaUser, reviewer: GiteaUser): string {
  return `
3. Your turn. The agent has opened a pull request, and counts it only with one review.

    Open ${pageUrl}/pulls and sign in as ${reviewer.login}, password ${reviewer.password}
    Under "Files Changed", choose Review and Approve. Then merge it, in any style.

    Or see it hold: merge without a review, close it, or edit approvals/ on main.
    To start another release, edit the image in web.yaml as ${author.login}, password ${author.password}`;
}
