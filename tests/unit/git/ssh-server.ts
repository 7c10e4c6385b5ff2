import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { createServer, type Socket } from 'node:net';
import ssh2, { type ParsedKey, type ServerChannel } from 'ssh2';
import { onTestFinished } from 'vitest';
import { gitEnvironment } from '../../../lab/git-repository.js';
import { listenOnLoopback } from '../../../lab/loopback.js';

export interface KeyPair {
  private: string;
  /** `type base64` */
  public: string;
}

export function keyPair(type: 'ed25519' | 'ecdsa' | 'rsa' = 'ed25519'): KeyPair {
  const pem = {
    ed25519: () => ssh2.utils.generateKeyPairSync('ed25519').private,
    ecdsa: () =>
      generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' }),
    rsa: () =>
      generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' }),
  }[type]() as string;
  const key = ssh2.utils.parseKey(pem);
  // The library drops a leading zero from one Ed25519 key in 256, and then cannot read it.
  if (key instanceof Error) return keyPair(type);
  return { private: pem, public: `${key.type} ${key.getPublicSSH().toString('base64')}` };
}

/** An SSH server on loopback for the current test. As sshd does, it hands each command to a shell. */
export async function startSshServer(hostKeys: KeyPair[], userKey: KeyPair) {
  const allowed = ssh2.utils.parseKey(userKey.public) as ParsedKey;
  const state = { port: 0, signIns: 0, acceptsEnv: true, loginScript: '' };
  const ssh = new ssh2.Server({ hostKeys: hostKeys.map((key) => key.private) }, (client) => {
    client.on('error', () => {});
    client.on('authentication', (attempt) => {
      state.signIns++;
      if (attempt.method !== 'publickey' || !attempt.key.data.equals(allowed.getPublicSSH())) {
        return attempt.reject(['publickey']);
      }
      const { blob, signature, hashAlgo } = attempt;
      if (signature && allowed.verify(blob!, signature, hashAlgo) !== true) return attempt.reject();
      attempt.accept();
    });
    client.on('session', (accept) => {
      const env = gitEnvironment();
      accept()
        .on('env', (_accept, _reject, { key, val }) => state.acceptsEnv && (env[key] = val))
        .on('exec', (start, _reject, { command }) => run(state.loginScript + command, env, start()));
    });
  });
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)));
    ssh.injectSocket(socket);
  });
  state.port = await listenOnLoopback(server);
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return Object.assign(state, { open: () => sockets.size });
}

function run(command: string, env: NodeJS.ProcessEnv, channel: ServerChannel) {
  const child = spawn('/bin/sh', ['-c', command], { env });
  channel.pipe(child.stdin).on('error', () => {});
  child.stdout.pipe(channel, { end: false });
  child.stderr.pipe(channel.stderr, { end: false });
  channel.on('close', () => [child.stdin, child.stdout].forEach((stream) => stream.destroy()));
  child.on('close', (code) => {
    // Only after the output that is still queued.
    channel.write('', () => {
      channel.exit(code ?? 1);
      channel.end();
    });
  });
}
