import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { connectForge } from '../../agent/forge/api/connect.js';
import { locateForge } from '../../agent/forge/api/location.js';
import { createScratchDirectory } from '../../lab/scratch-directory.js';
import { startJsonServer } from './support/json-server.js';

const HOST = 'https://git.invalid';
const SETTINGS = {
  kind: 'github' as const,
  repository: `${HOST}/o/r`,
  branch: 'main',
  env: { GITWEIR_FORGE_TOKEN: 'sesame' },
};

it.each([
  ['github', 'https://github.com/o/r.git', undefined, 'https://api.github.com', 'o/r', true],
  ['github', 'https://github.com/o/r/', 'https://api.github.com/', 'https://api.github.com', 'o/r', true],
  ['github', 'https://corp.ghe.com/o/r', undefined, 'https://api.corp.ghe.com', 'o/r', true],
  ['github', `${HOST}/mirror/o/r`, 'https://github.com', 'https://api.github.com', 'o/r', false],
  ['github', `${HOST}/o/r.git`, undefined, `${HOST}/api/v3`, 'o/r', true],
  ['github', `${HOST}/o/r.git`, `${HOST}/api/v3/`, `${HOST}/api/v3`, 'o/r', true],
  ['gitlab', `${HOST}/g/sub/r.git`, undefined, `${HOST}/api/v4`, 'g/sub/r', true],
  ['gitlab', `${HOST}/lab/g/sub/r.git`, `${HOST}/lab`, `${HOST}/lab/api/v4`, 'g/sub/r', true],
  ['gitea', `${HOST}:3000/tea/o/r.git`, undefined, `${HOST}:3000/tea/api/v1`, 'o/r', true],
  ['gitea', 'http://git.invalid/o/r', `${HOST}/api/v1`, `${HOST}/api/v1`, 'o/r', false],
  ['github', 'git@github.com:o/r.git', undefined, 'https://api.github.com', 'o/r', false],
  ['github', 'ssh://git@ssh.github.com:443/o/r', undefined, 'https://api.github.com', 'o/r', false],
  ['gitea', 'ssh://git@git.invalid:2222/o/r.git', undefined, `${HOST}/api/v1`, 'o/r', false],
  ['gitlab', 'ssh://git.invalid/lab/sub/r.git', `${HOST}/lab`, `${HOST}/lab/api/v4`, 'lab/sub/r', false],
  ['gitlab', '/srv/mirror', `${HOST}/g/sub/r`, `${HOST}/api/v4`, 'g/sub/r', false],
] as const)('finds %s for %s with --forge-url %s', (kind, repository, url, root, project, servesGit) => {
  expect(locateForge(kind, repository, url)).toEqual({ root, project, servesGit });
});

it.each([
  [{ env: {} }, 'needs GITWEIR_FORGE_TOKEN or GITWEIR_FORGE_TOKEN_FILE, or GITWEIR_GITHUB_APP_ID'],
  [
    { env: { GITWEIR_FORGE_TOKEN_FILE: 'sesame' } },
    'cannot read the file that GITWEIR_FORGE_TOKEN_FILE names',
  ],
  [{ url: 'git.invalid' }, '--forge-url must be an http(s) URL'],
  [{ url: 'https://user:sesame@git.invalid' }, 'must not hold credentials'],
  [{ url: `${HOST}?token=sesame` }, 'must not have a query'],
  [{ repository: `${HOST}/r.git` }, 'must end in OWNER/NAME'],
  [{ repository: '/srv/o/r' }, 'needs the project in --forge-url'],
  [{ repository: '/srv/o/r', url: `${HOST}/api/v3` }, 'needs the project in --forge-url'],
  [{ env: { GITWEIR_GITHUB_APP_ID: '1' } }, 'a GitHub App needs both'],
  [{ env: { GITWEIR_GITHUB_APP_ID: '1', GITWEIR_FORGE_TOKEN: 'sesame' } }, 'not both'],
  [{ env: { GITWEIR_GITHUB_APP_ID: '1', GITWEIR_GITHUB_APP_KEY: 'sesame' } }, 'not an RSA private key'],
  [
    {
      env: {
        GITWEIR_GITHUB_APP_ID: '1',
        GITWEIR_GITHUB_APP_KEY: 'k',
        GITWEIR_GITHUB_APP_INSTALLATION_ID: 'sesame',
      },
    },
    'must be a number',
  ],
  [{ kind: 'gitea' as const, env: { GITWEIR_GITHUB_APP_ID: '1' } }, 'need --forge github'],
])('refuses %j without quoting a secret', async (settings, message) => {
  const error = await connectForge({ ...SETTINGS, ...settings }).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('sesame');
});

it('lends its token to no git host but its own', async () => {
  expect((await connectForge({ ...SETTINGS, url: 'https://forge.invalid' })).gitCredentials).toBeUndefined();
});

it('sends nothing to connect, and picks up a rotated token file for the API and for git', async () => {
  const scratch = await createScratchDirectory('gitweir-token');
  const server = await startJsonServer(() => ({ body: [] }));
  onTestFinished(scratch.remove);
  onTestFinished(server.stop);
  const file = join(scratch.path, 'token');
  await writeFile(file, 'old\n');
  const { forge, gitCredentials } = await connectForge({
    ...SETTINGS,
    repository: `${server.url}/o/r`,
    env: { GITWEIR_FORGE_TOKEN_FILE: file },
  });
  expect(server.requests).toEqual([]);

  await writeFile(file, 'new\n');
  await forge.openPullRequests();
  expect(server.requests[0].headers.authorization).toBe('Bearer new');
  expect(await gitCredentials()).toEqual({ username: 'x-access-token', password: 'new' });
});
