import { parseRepositoryUrl } from '../git/repository-url.js';
import { KnownHost } from '../git/ssh/known-hosts.js';
import { type SshSettings, sshSettings } from '../git/ssh/settings.js';
import { authoritiesWith } from '../network/authorities.js';
import type { NetworkSettings } from '../network/connection-pool.js';
import { proxiesIn } from '../network/proxy.js';

export interface TransportFlags {
  repo: string;
  forge?: string;
  caFile?: string;
  knownHosts?: string;
}

/** Reads each file once, so that a mistake stops the start and not every poll. */
export async function transportSettings(
  { repo, forge, caFile, knownHosts }: TransportFlags,
  env: NodeJS.ProcessEnv,
): Promise<{ network: NetworkSettings; ssh?: SshSettings }> {
  const location = parseRepositoryUrl(repo);
  const network = {
    ca: caFile === undefined ? undefined : await authoritiesWith(caFile, env),
    proxyFor: location.kind === 'http' || forge ? proxiesIn(env) : undefined,
  };
  if (location.kind !== 'ssh') {
    if (knownHosts !== undefined) throw new Error('--known-hosts needs an SSH URL in --repo');
    return { network };
  }
  const ssh = sshSettings(env, knownHosts);
  await ssh.key();
  new KnownHost(await ssh.knownHosts(), location).algorithms();
  return { network, ssh };
}
