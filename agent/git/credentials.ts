import { secretIn } from '../secrets.js';

export interface GitCredentials {
  username: string;
  password: string;
}

export type CredentialSource = () => Promise<GitCredentials | undefined>;

/** GitHub App tokens need this name. Personal tokens on GitHub, GitLab and Gitea take any. */
const TOKEN_USERNAME = 'x-access-token';

export const CREDENTIAL_VARIABLES = 'GITWEIR_GIT_TOKEN, or GITWEIR_GIT_USERNAME and GITWEIR_GIT_PASSWORD';

/** Throws if the variables contradict each other. Files are read at each call, so they may be rotated. */
export function gitCredentials(env: NodeJS.ProcessEnv): CredentialSource | undefined {
  const token = secretIn(env, 'GITWEIR_GIT_TOKEN');
  const password = secretIn(env, 'GITWEIR_GIT_PASSWORD');
  const username = env.GITWEIR_GIT_USERNAME ?? '';
  if (token && password) throw new Error('set GITWEIR_GIT_TOKEN or GITWEIR_GIT_PASSWORD, not both');
  if (password && !username) throw new Error('GITWEIR_GIT_PASSWORD needs GITWEIR_GIT_USERNAME');
  const secret = token ?? password;
  if (secret) return async () => ({ username: username || TOKEN_USERNAME, password: await secret() });
  if (username) throw new Error('GITWEIR_GIT_USERNAME needs GITWEIR_GIT_PASSWORD or GITWEIR_GIT_TOKEN');
  return undefined;
}
