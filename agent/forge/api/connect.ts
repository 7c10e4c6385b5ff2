import type { GitCredentials } from '../../git/credentials.js';
import type { NetworkSettings } from '../../network/connection-pool.js';
import { secretIn } from '../../secrets.js';
import type { Forge } from '../forge.js';
import type { Target } from './adapter.js';
import { ApiClient } from './client.js';
import { Gitea } from './gitea.js';
import { GitHub } from './github.js';
import { GitHubApp, parseAppKey } from './github-app.js';
import { GITHUB_HEADERS } from './github-records.js';
import { GitLab } from './gitlab.js';
import { locateForge } from './location.js';

export interface ForgeOptions {
  kind: 'github' | 'gitlab' | 'gitea';
  /** `--forge-url`, with or without the API's path. Default: derived from `repository`. */
  url?: string;
  /** The `--repo` URL. */
  repository: string;
  branch: string;
  env: NodeJS.ProcessEnv;
  network?: NetworkSettings;
}

export interface ForgeAccess {
  forge: Forge;
  /** For git over HTTP when no git credential is set; undefined unless the forge is on the repository's host. */
  gitCredentials: (() => Promise<GitCredentials>) | undefined;
}

interface Connection {
  forge: Forge;
  token: () => Promise<string>;
}

const APP_VARIABLES = 'GITWEIR_GITHUB_APP_ID and GITWEIR_GITHUB_APP_KEY_FILE';

/** Checks the settings and reads the secrets once, but sends nothing: a forge that is down must not stop a start. */
export async function connectForge(options: ForgeOptions): Promise<ForgeAccess> {
  const { kind, url, repository, branch, env } = options;
  const { root, project, servesGit } = locateForge(kind, repository, url);
  const asApp = ['ID', 'KEY', 'KEY_FILE', 'INSTALLATION_ID'].some(
    (name) => env[`GITWEIR_GITHUB_APP_${name}`],
  );
  const { forge, token } = await (asApp ? connectAsApp : connectWithToken)(options, root, {
    project,
    branch,
  });
  const username = kind === 'gitlab' ? 'oauth2' : 'x-access-token';
  return {
    forge,
    gitCredentials: servesGit ? async () => ({ username, password: await token() }) : undefined,
  };
}

async function connectWithToken(
  { kind, env, network }: ForgeOptions,
  root: string,
  target: Target,
): Promise<Connection> {
  const token = secretIn(env, 'GITWEIR_FORGE_TOKEN');
  if (!token) {
    const otherwise = kind === 'github' ? `, or ${APP_VARIABLES}` : '';
    throw new Error(`--forge needs GITWEIR_FORGE_TOKEN or GITWEIR_FORGE_TOKEN_FILE${otherwise}`);
  }
  await token();
  const api = new ApiClient({ root, token, network, headers: kind === 'github' ? GITHUB_HEADERS : {} });
  return { forge: new { github: GitHub, gitlab: GitLab, gitea: Gitea }[kind](api, target), token };
}

async function connectAsApp(
  { kind, env, network }: ForgeOptions,
  root: string,
  target: Target,
): Promise<Connection> {
  const id = env.GITWEIR_GITHUB_APP_ID;
  const key = secretIn(env, 'GITWEIR_GITHUB_APP_KEY');
  const installation = env.GITWEIR_GITHUB_APP_INSTALLATION_ID || undefined;
  if (kind !== 'github') throw new Error('the GITWEIR_GITHUB_APP_ variables need --forge github');
  if (secretIn(env, 'GITWEIR_FORGE_TOKEN'))
    throw new Error('set GITWEIR_FORGE_TOKEN or a GitHub App, not both');
  if (!id || !key) throw new Error(`a GitHub App needs both ${APP_VARIABLES}`);
  if (!/^[\w.]+$/.test(id)) throw new Error("GITWEIR_GITHUB_APP_ID must be the App's ID or client ID");
  if (/\D/.test(installation ?? '')) throw new Error('GITWEIR_GITHUB_APP_INSTALLATION_ID must be a number');
  parseAppKey(await key());

  const app = new GitHubApp({ root, project: target.project, id, key, installation, network });
  const token = (): Promise<string> => app.token();
  const onUnauthorized = (): void => {
    app.forgetToken();
  };
  const api = new ApiClient({ root, token, network, onUnauthorized, headers: GITHUB_HEADERS });
  return { forge: new GitHub(api, target, app), token };
}
