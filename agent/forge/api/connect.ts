import type { GitCredentials } from '../../git/credentials.js';
import { secretIn } from '../../secrets.js';
import type { Forge } from '../forge.js';
import { ApiClient } from './client.js';
import { Gitea } from './gitea.js';
import { locateForge } from './location.js';

export interface ForgeOptions {
  kind: 'github' | 'gitlab' | 'gitea';
  /** `--forge-url`, with or without the API's path. Default: derived from `repository`. */
  url?: string;
  /** The `--repo` URL. */
  repository: string;
  branch: string;
  env: NodeJS.ProcessEnv;
}

export interface ForgeAccess {
  forge: Forge;
  /** For git over HTTP when no git credential is set; undefined unless the forge is on the repository's host. */
  gitCredentials: (() => Promise<GitCredentials>) | undefined;
}

/** Checks the settings and reads the secrets once, but sends nothing: a forge that is down must not stop a start. */
export async function connectForge(options: ForgeOptions): Promise<ForgeAccess> {
  const { kind, url, repository, branch, env } = options;
  const { root, project, servesGit } = locateForge(kind, repository, url);
  if (kind !== 'gitea') throw new Error(`--forge ${kind} is not supported yet`);
  const token = secretIn(env, 'GITWEIR_FORGE_TOKEN');
  if (!token) throw new Error('--forge needs GITWEIR_FORGE_TOKEN or GITWEIR_FORGE_TOKEN_FILE');
  await token();
  return {
    forge: new Gitea(new ApiClient({ root, token }), { project, branch }),
    gitCredentials: servesGit
      ? async () => ({ username: 'x-access-token', password: await token() })
      : undefined,
  };
}
