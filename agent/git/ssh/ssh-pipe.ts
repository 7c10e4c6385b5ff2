import { connect } from 'node:net';
import type { Client, ClientChannel, ParsedKey, PublicKeyAuthMethod } from 'ssh2';
import type { Pipe } from '../pipe-remote.js';
import type { SshLocation } from '../repository-url.js';
import { fingerprintOf } from '../signatures/ssh-key.js';
import { KnownHost } from './known-hosts.js';
import type { SshSettings } from './settings.js';

/** One connection for one run of `git-upload-pack`. The host must prove itself before the key is offered. */
export async function openSshPipe(
  location: SshLocation,
  settings: SshSettings,
  protocol: string,
  signal: AbortSignal,
): Promise<Pipe> {
  const { host, port, user: username, path } = location;
  const known = new KnownHost(await settings.knownHosts(), location);
  const serverHostKey = known.algorithms();
  const key = await settings.key();
  const { default: ssh2 } = await import('ssh2');
  signal.throwIfAborted();

  const signIn: PublicKeyAuthMethod = { type: 'publickey', username, key };
  const client = new ssh2.Client();
  // Our own, since the library cannot destroy a socket that it has half closed.
  const sock = connect({ host, port, noDelay: true });
  const close = (): void => {
    client.end();
    sock.destroy();
  };
  signal.addEventListener('abort', close);

  return new Promise<Pipe>((resolve, reject) => {
    let objection: string | undefined;
    const fail = (error: Error): void => {
      reject(new Error(objection ?? explain(error, username, key, known)));
      sock.destroy();
    };
    client.on('error', fail).on('close', () => {
      fail(new Error('it ended early'));
    });
    client.once('ready', () => {
      run(client, `git-upload-pack ${quoted(path)}`, protocol, close).then(resolve, fail);
    });
    client.connect({
      sock,
      username,
      authHandler: [signIn],
      algorithms: { serverHostKey },
      hostVerifier: (shown: Buffer) => (objection = known.objectionTo(shown)) === undefined,
      // The signal carries the deadline.
      readyTimeout: 0,
    });
  });
}

function run(client: Client, command: string, protocol: string, close: () => void): Promise<Pipe> {
  return new Promise((resolve, reject) => {
    client.exec(command, { env: { GIT_PROTOCOL: protocol } }, (error, channel) => {
      if (error) reject(error);
      else
        resolve({
          input: channel,
          output: channel,
          errors: channel.stderr,
          succeeded: endOf(channel),
          close,
        });
    });
  });
}

/** A connection that breaks closes the channel without an exit status. */
function endOf(channel: ClientChannel): Promise<boolean> {
  return new Promise((resolve) => {
    let succeeded = false;
    channel.once('exit', (code: number | null) => {
      succeeded = code === 0;
      if (succeeded) resolve(true);
    });
    channel.once('close', () => {
      resolve(succeeded);
    });
  });
}

/** As git quotes it, for a shell or for `git-shell`. */
function quoted(path: string): string {
  return `'${path.replace(/['!]/g, "'\\$&'")}'`;
}

function explain(error: Error & { level?: string }, user: string, key: ParsedKey, known: KnownHost): string {
  if (error.level === 'client-authentication') {
    const fingerprint = fingerprintOf(key.getPublicSSH());
    return `the key ${fingerprint} was refused for the user ${user}; add its public half to the repository as a deploy key`;
  }
  if (error.message.includes('no matching host key')) {
    return `the host has no key of a type that --known-hosts lists for it; ${known.advice()}`;
  }
  return error.message || ((error as NodeJS.ErrnoException).code ?? 'unknown cause');
}
