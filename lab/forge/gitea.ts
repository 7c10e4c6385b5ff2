import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runCommand } from '../command.js';
import { logToStderr, type Log } from '../log.js';
import { freePorts, LOOPBACK } from '../loopback.js';
import { startProcess, type RunningProcess } from '../process.js';
import { providePrograms } from '../programs/provide.js';
import { createScratchDirectory } from '../scratch-directory.js';
import { apiAt, type GiteaUser } from './api.js';
import { giteaConfiguration } from './configuration.js';
import { writeHooks } from './hooks.js';
import { createRepository, type GiteaRepository, type RepositoryOptions } from './repository.js';

export interface GiteaOptions {
  log?: Log;
  /** The most items in a page of the API's lists. */
  pageSize?: number;
}

/** Plain JSON, so that other processes can use the same Gitea. */
export interface GiteaInfo {
  url: string;
  dir: string;
  admin: { login: string; password: string };
}

export interface GiteaClient {
  url: string;
  createUser: (login: string) => Promise<GiteaUser>;
  createRepository: (options: RepositoryOptions) => Promise<GiteaRepository>;
}

export interface Gitea extends GiteaClient {
  info: GiteaInfo;
  stop: () => Promise<void>;
}

export async function provideGitea(log: Log): Promise<string> {
  return (await providePrograms(['gitea'], { log })).gitea;
}

export async function startGitea({ log = logToStderr, pageSize = 50 }: GiteaOptions = {}): Promise<Gitea> {
  const program = await provideGitea(log);
  const scratch = await createScratchDirectory('gitweir-gitea');
  const dir = scratch.path;
  const { port } = await freePorts('port');
  const info = { url: `http://${LOOPBACK}:${port}`, dir, admin: { login: 'lab', password: newPassword() } };
  const config = join(dir, 'app.ini');
  const env = { PATH: process.env.PATH, HOME: dir, USER: process.env.USER, GITEA_WORK_DIR: dir };
  let server: RunningProcess | undefined;

  async function stop(): Promise<void> {
    await server?.kill();
    await scratch.remove();
  }

  try {
    await writeFile(config, giteaConfiguration(dir, port, pageSize));
    await writeHooks(join(dir, 'hooks'));
    server = startProcess(program, ['web', '--config', config], { logFile: join(dir, 'gitea.log'), env });
    await server.waitUntil(async () => (await fetch(`${info.url}/api/healthz`)).ok);
    const { login, password } = info.admin;
    const account = ['--admin', '--username', login, '--password', password, '--email', emailOf(login)];
    const { code, stdout, stderr } = await runCommand(
      program,
      ['admin', 'user', 'create', '--config', config, ...account],
      { env },
    );
    if (code !== 0) throw new Error(`cannot create Gitea's administrator: ${stdout}${stderr}`);
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...connectGitea(info), info, stop };
}

export function connectGitea(info: GiteaInfo): GiteaClient {
  const root = `${info.url}/api/v1`;
  return {
    url: info.url,
    createRepository: (options) => createRepository(info, options),
    async createUser(login) {
      const account = { login, email: emailOf(login), password: newPassword() };
      await apiAt(root, info.admin)('POST', '/admin/users', {
        ...account,
        username: login,
        must_change_password: false,
      });
      // No more than the agent needs, so that the tests show that it is enough.
      const scopes = ['write:repository', 'write:issue', 'read:user'];
      const { sha1 } = await apiAt(root, account)<{ sha1: string }>('POST', `/users/${login}/tokens`, {
        name: 'lab',
        scopes,
      });
      return { ...account, token: sha1 };
    },
  };
}

function emailOf(login: string): string {
  return `${login}@gitweir.invalid`;
}

function newPassword(): string {
  return randomBytes(6).toString('hex');
}
