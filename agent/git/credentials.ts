import { readFile } from 'node:fs/promises';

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

function secretIn(env: NodeJS.ProcessEnv, name: string): (() => Promise<string>) | undefined {
  const value = env[name];
  const file = env[`${name}_FILE`];
  if (value && file) throw new Error(`set ${name} or ${name}_FILE, not both`);
  if (file) return () => readSecret(file, `${name}_FILE`);
  return value ? () => Promise.resolve(withoutLineEnd(value)) : undefined;
}

async function readSecret(file: string, variable: string): Promise<string> {
  const content = await readFile(file, 'utf8').catch((error: unknown) => {
    // Neither the path nor the cause: the secret itself may have been put in this variable by mistake.
    throw new Error(
      `cannot read the file that ${variable} names: ${(error as NodeJS.ErrnoException).code ?? ''}`,
    );
  });
  const secret = withoutLineEnd(content);
  if (secret === '') throw new Error(`the file that ${variable} names is empty`);
  return secret;
}

function withoutLineEnd(text: string): string {
  return text.replace(/[\r\n]+$/, '');
}
