import { mkdir, writeFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { createLoopbackCertificate } from './certificate.js';
import { GitHttpBackend } from './git-http-backend.js';
import { initRepository, type WorkingCopy } from './git-repository.js';
import { listenOnLoopback, LOOPBACK } from './loopback.js';
import { createScratchDirectory } from './scratch-directory.js';

/** Basic authentication. A token is the password of any user name, as on the forges. */
export type GitAuth = { username: string; password: string } | { token: string };

export interface GitServerOptions {
  auth?: GitAuth;
  tls?: boolean;
}

export interface Repository extends WorkingCopy {
  url: string;
  /** Response bodies so far. The working copy's own pushes do not count. */
  bytesServed: () => number;
}

export interface GitServer {
  url: string;
  /** With `tls`: the certificate to trust, as PEM and as a file. */
  ca?: string;
  caFile?: string;
  createRepository: (name: string) => Promise<Repository>;
  stop: () => Promise<void>;
}

export async function startGitServer({ auth, tls = false }: GitServerOptions = {}): Promise<GitServer> {
  const scratch = await createScratchDirectory('gitweir-git');
  const served = join(scratch.path, 'served');
  const work = join(scratch.path, 'work');
  await Promise.all([mkdir(served), mkdir(work)]);
  const backend = new GitHttpBackend(served);
  const bytesByFolder = new Map<string, number>();

  function handle(request: http.IncomingMessage, response: http.ServerResponse): void {
    if (auth && !isAuthorized(auth, request.headers.authorization)) {
      response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="gitweir lab"' }).end();
      return;
    }
    const folder = request.url?.split('/')[1] ?? '';
    backend.answer(request, response).then(
      (bytes) => bytesByFolder.set(folder, (bytesByFolder.get(folder) ?? 0) + bytes),
      (error: unknown) => response.writeHead(500).end(String(error)),
    );
  }

  const certificate = tls ? await createLoopbackCertificate() : undefined;
  const caFile = join(scratch.path, 'ca.crt');
  if (certificate) await writeFile(caFile, certificate.cert);
  const server = certificate ? https.createServer(certificate, handle) : http.createServer(handle);
  const url = `${tls ? 'https' : 'http'}://${LOOPBACK}:${await listenOnLoopback(server)}`;

  return {
    url,
    ...(certificate && { ca: certificate.cert, caFile }),
    async createRepository(name) {
      if (!/^\w[\w.-]*$/.test(name)) throw new Error(`"${name}" is not a valid repository name`);
      const folder = `${name}.git`;
      const workingCopy = await initRepository(join(served, folder), join(work, name));
      return { ...workingCopy, url: `${url}/${folder}`, bytesServed: () => bytesByFolder.get(folder) ?? 0 };
    },
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      await scratch.remove();
    },
  };
}

function isAuthorized(auth: GitAuth, header = ''): boolean {
  const encoded = /^Basic (.+)$/i.exec(header)?.[1] ?? '';
  const [username, password] = Buffer.from(encoded, 'base64').toString().split(/:(.*)/);
  if ('token' in auth) return password === auth.token;
  return username === auth.username && password === auth.password;
}
