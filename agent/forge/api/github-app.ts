import { createPrivateKey, sign, type KeyObject } from 'node:crypto';
import type { NetworkSettings } from '../../network/connection-pool.js';
import { ForgeError } from '../forge.js';
import { remembered } from './adapter.js';
import { ApiClient } from './client.js';
import { GITHUB_HEADERS } from './github-records.js';
import { segments } from './paths.js';
import { isRefusal, unlessMissing } from './refusals.js';

export interface AppOptions {
  root: string;
  project: string;
  id: string;
  /** The private key as PEM. Asked for each signature, so that it may be rotated. */
  key: () => Promise<string>;
  /** Default: the one that covers `project`. */
  installation?: string;
  network?: NetworkSettings;
  now?: () => number;
}

const MINUTE_MS = 60_000;
/** A token lasts an hour. This leaves time to try again, and for a clock that is behind GitHub's. */
const RENEW_BEFORE_MS = 10 * MINUTE_MS;

/** Trades a GitHub App's key for installation tokens. */
export class GitHubApp {
  readonly #options: AppOptions;
  readonly #now: () => number;
  /** Its own client, since the App's rate limit is not the installation's. */
  readonly #api: ApiClient;
  #installation: string | undefined;
  #current: { token: string; expiresAt: number } | undefined;
  #renewal: Promise<string> | undefined;

  readonly login = remembered(async () => `${(await this.#api.get<{ slug: string }>('/app')).slug}[bot]`);

  constructor(options: AppOptions) {
    this.#options = options;
    this.#now = options.now ?? Date.now;
    this.#installation = options.installation;
    this.#api = new ApiClient({
      root: options.root,
      token: () => this.#jwt(),
      headers: GITHUB_HEADERS,
      network: options.network,
      now: this.#now,
    });
  }

  async token(): Promise<string> {
    const current = this.#current;
    if (current && this.#now() < current.expiresAt - RENEW_BEFORE_MS) return current.token;
    this.#renewal ??= this.#renew().finally(() => (this.#renewal = undefined));
    try {
      return await this.#renewal;
    } catch (error) {
      if (current && this.#now() < current.expiresAt) return current.token;
      throw error;
    }
  }

  /** For a token that GitHub refused before its time. */
  forgetToken(): void {
    this.#current = undefined;
  }

  disconnect(): void {
    this.#api.disconnect();
  }

  async #renew(): Promise<string> {
    const { project, installation } = this.#options;
    this.#installation ??= await this.#findInstallation();
    try {
      const { token, expires_at } = await this.#api.send<{ token: string; expires_at: string }>(
        'POST',
        `/app/installations/${this.#installation}/access_tokens`,
        // The App may cover a whole organisation. Its token need not.
        { repositories: project.split('/').slice(1) },
      );
      this.#current = { token, expiresAt: Date.parse(expires_at) };
      return token;
    } catch (error) {
      // An App that is installed again gets another number.
      if (isRefusal(error, 404)) this.#installation = installation;
      throw error;
    }
  }

  async #findInstallation(): Promise<string> {
    const { project, id } = this.#options;
    const found = await unlessMissing(
      this.#api.get<{ id: number }>(`/repos/${segments(project)}/installation`),
    );
    if (!found) throw new ForgeError(404, `the GitHub App ${id} is not installed on ${project}`);
    return String(found.id);
  }

  async #jwt(): Promise<string> {
    const seconds = Math.floor(this.#now() / 1000);
    // GitHub allows ten minutes. A minute at each end is left for clocks that differ.
    const claims = { iat: seconds - 60, exp: seconds + 9 * 60, iss: this.#options.id };
    const signed = [{ alg: 'RS256', typ: 'JWT' }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    const signature = sign('sha256', Buffer.from(signed), parseAppKey(await this.#options.key()));
    return `${signed}.${signature.toString('base64url')}`;
  }
}

export function parseAppKey(pem: string): KeyObject {
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === 'rsa') return key;
  } catch {
    // OpenSSL's own words would not help.
  }
  throw new Error("the GitHub App's key is not an RSA private key in PEM form");
}
