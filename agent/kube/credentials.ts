import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { bearerIdentity, isBearerOnly } from './bearer-identity.js';
import type { ClusterAccess, UserEntry } from './kubeconfig.js';

export type Identity = Omit<RequestOptions, 'headers'> & { headers?: OutgoingHttpHeaders };

type Source = () => Promise<Identity>;

const UNSUPPORTED_USER_FIELDS = ['as-groups', 'as-uid', 'as-user-extra'];

/** The library would run a plugin that states no expiry once per request. */
const PLUGIN_ANSWER_LIFE_MS = 10_000;

/** The TLS options and headers of a request, fresh each time so that rotated credentials are picked up. */
export class Credentials {
  readonly #source: Source;
  readonly #server: string;
  readonly #user: UserEntry;
  #pluginAnswer?: { identity: Promise<Identity>; askedAt: number };

  static async load(access: ClusterAccess): Promise<Credentials> {
    const { cluster, user } = access;
    const unsupported = cluster['proxy-url']
      ? 'proxy-url'
      : UNSUPPORTED_USER_FIELDS.find((field) => field in user);
    if (unsupported) throw new Error(`the kubeconfig sets ${unsupported}, which gitweir does not support`);

    const source = isBearerOnly(access) ? () => bearerIdentity(access) : await librarySource(access);
    return new Credentials(source, access);
  }

  private constructor(source: Source, { cluster, user }: ClusterAccess) {
    this.#source = source;
    this.#server = cluster.server;
    this.#user = user;
  }

  current(): Promise<Identity> {
    if (!this.#user.exec) return this.#ask();
    if (!this.#pluginAnswer || performance.now() - this.#pluginAnswer.askedAt > PLUGIN_ANSWER_LIFE_MS) {
      this.#pluginAnswer = { identity: this.#ask(), askedAt: performance.now() };
    }
    return this.#pluginAnswer.identity;
  }

  /** Call when the server refused them. */
  expire(): void {
    this.#pluginAnswer = undefined;
  }

  async #ask(): Promise<Identity> {
    // As with kubectl, nothing secret goes over plain HTTP.
    if (this.#server.startsWith('http:')) return {};
    const identity = await this.#source();
    if (!this.#user.tokenFile) return identity;
    const token = (await readFile(this.#user.tokenFile, 'utf8')).trim();
    return { ...identity, headers: { ...identity.headers, Authorization: `Bearer ${token}` } };
  }
}

async function librarySource({ cluster, user }: ClusterAccess): Promise<Source> {
  // The import takes about a second, which offline commands and plain tokens should not pay.
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  const name = 'chosen';
  config.loadFromString(
    JSON.stringify({
      clusters: [{ name, cluster }],
      users: [{ name, user: withPluginInfo(user) }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      'current-context': name,
    }),
  );
  return async () => {
    const identity: Identity = {};
    await config.applyToHTTPSOptions(identity);
    return identity;
  };
}

/** Plugins read this variable to choose their output's version, and the library does not set it. */
function withPluginInfo(user: UserEntry): UserEntry {
  if (!user.exec) return user;
  const info = { apiVersion: user.exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  const env = [...(user.exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
  return { ...user, exec: { ...user.exec, env } };
}
