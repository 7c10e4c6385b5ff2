import { connectForge } from '../../../agent/forge/api/connect.js';
import { gitlabRoutes, userNamed } from './gitlab-routes.js';
import { HostedRepository } from './hosted-repository.js';
import { startJsonServer } from './json-server.js';
import { conditional, matchRoute, paged, refusal } from './rest.js';

const TOKEN = 'glpat-agent';
const PROJECT = 'group/team/shop';
const PROJECT_PATH = `/gitlab/api/v4/projects/${encodeURIComponent(PROJECT)}`;

/** GitLab under a sub-path, with one project in a subgroup. A request that it has no route for is a fault. */
export async function startGitLab() {
  const hosted = new HostedRepository();
  const routes = Object.entries(gitlabRoutes(hosted));

  function graphql({ query, variables }) {
    if (!query.includes('repository { commit(ref: $commit) { author { username } } }'))
      throw new Error('unknown query');
    const found = hosted.resolve(variables.commit);
    const commit = found ? { author: { username: found.author } } : null;
    return { body: { data: { project: variables.project === PROJECT ? { repository: { commit } } : null } } };
  }

  const server = await startJsonServer((request) => {
    const { method, url, headers, body } = request;
    if (headers.authorization !== `Bearer ${TOKEN}`) return refusal(401, '401 Unauthorized');
    if (url.pathname === '/gitlab/api/v4/user') return { body: userNamed('agent') };
    if (url.pathname === '/gitlab/api/graphql') return graphql(body);
    for (const [route, answer] of routes) {
      const inPath = matchRoute(route.replace(' ', ` ${PROJECT_PATH}`), method, url.pathname);
      if (!inPath) continue;
      return conditional(
        request,
        paged(request, answer({ ...inPath, ...Object.fromEntries(url.searchParams) }, body)),
      );
    }
    throw new Error('no such route');
  });

  const url = `${server.url}/gitlab`;
  const options = {
    kind: 'gitlab' as const,
    url,
    repository: `${url}/${PROJECT}.git`,
    env: { GITWEIR_FORGE_TOKEN: TOKEN },
  };
  return {
    ...server,
    ...hosted.people(),
    hosted,
    agent: 'agent',
    connect: async (branch = 'main') => (await connectForge({ ...options, branch })).forge,
  };
}
