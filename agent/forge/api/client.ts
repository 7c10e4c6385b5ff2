import { fetch, type RequestInit, type Response } from 'undici';
import { ConnectionPool, type NetworkSettings } from '../../network/connection-pool.js';
import { ForgeError } from '../forge.js';
import { BoundedCache } from './bounded-cache.js';
import { isFullLastPage, nextPage } from './paging.js';
import { waitAskedBy, type RawAnswer } from './rate-limit.js';
import { describeRefusal } from './refusals.js';

export interface ClientOptions {
  /** What every path is appended to. */
  root: string;
  /** Asked for each request, so that it may change. */
  token: () => Promise<string>;
  onUnauthorized?: () => void;
  headers?: Record<string, string>;
  network?: NetworkSettings;
  limits?: Partial<typeof LIMITS>;
  now?: () => number;
}

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

interface Outgoing {
  method: Method;
  url: URL;
  body?: object;
}

interface Answer {
  content: unknown;
  headers: Headers;
}

const LIMITS = { timeoutMs: 30_000, answerBytes: 16 * 2 ** 20, cacheBytes: 16 * 2 ** 20, pages: 100 };
const MOST_REDIRECTS = 3;
const REDIRECTS = new Set([301, 302, 307, 308]);
const LONGEST_MESSAGE = 500;
/** Roughly what an answer's headers take in the cache. */
const HEADER_BYTES = 2048;

/** JSON over HTTP with one forge. It retries nothing: its callers come round again. Fails with ForgeError. */
export class ApiClient {
  readonly #options: ClientOptions;
  readonly #limits: typeof LIMITS;
  readonly #now: () => number;
  readonly #cache: BoundedCache<RawAnswer>;
  readonly #pool: ConnectionPool;
  readonly #underWay = new Set<AbortController>();
  #disconnected = false;
  #hold = { until: 0, status: 0 };

  constructor(options: ClientOptions) {
    this.#options = options;
    this.#limits = { ...LIMITS, ...options.limits };
    this.#now = options.now ?? Date.now;
    this.#cache = new BoundedCache(this.#limits.cacheBytes);
    this.#pool = new ConnectionPool(options.network);
  }

  get<Result>(path: string): Promise<Result> {
    return this.send('GET', path);
  }

  async send<Result>(method: Method, path: string, body?: object): Promise<Result> {
    const { content } = await this.#request({ method, url: new URL(this.#options.root + path), body });
    return content as Result;
  }

  /** A whole list, or an error: half of the reviews could tell another story than all of them. */
  async list<Item>(path: string): Promise<Item[]> {
    const items: Item[] = [];
    for await (const item of this.each<Item>(path)) items.push(item);
    return items;
  }

  /** Asks for a page only when the one before is used up. */
  async *each<Item>(path: string): AsyncGenerator<Item> {
    const first = new URL(this.#options.root + path);
    let url: URL | undefined = first;
    let received = 0;
    for (let pages = 0; url; pages++) {
      if (pages === this.#limits.pages) throw new ForgeError(0, `${first.pathname} has over ${pages} pages`);
      const { content, headers } = await this.#request({ method: 'GET', url });
      // Gitea gives null for some empty lists.
      const items: unknown = content === null ? [] : content;
      if (!Array.isArray(items)) throw new ForgeError(200, `${first.pathname} did not answer with a list`);
      yield* items as Item[];
      received += items.length;
      // Gitea's totals count items that it hides, such as other people's unsent reviews.
      url = items.length === 0 && !headers.has('link') ? undefined : nextPage(url, headers, received);
    }
  }

  disconnect(): void {
    this.#disconnected = true;
    for (const control of this.#underWay) control.abort(new Error('disconnected'));
    this.#pool.disconnect();
  }

  async #request(outgoing: Outgoing): Promise<Answer> {
    let token = '';
    try {
      this.#requireMaySend();
      token = await this.#token();
      this.#requireMaySend();
      return this.#interpret(await this.#exchange(outgoing, token));
    } catch (error) {
      const known =
        error instanceof ForgeError
          ? error
          : new ForgeError(0, `failed: ${this.#pool.explain(error, outgoing.url)}`);
      const message = `${outgoing.method} ${outgoing.url.origin}${outgoing.url.pathname} ${known.message}`;
      const safe = token === '' ? message : message.replaceAll(token, '(hidden)');
      throw new ForgeError(known.status, safe.slice(0, LONGEST_MESSAGE), known.retryAt);
    }
  }

  async #token(): Promise<string> {
    const token = await this.#options.token().catch((error: unknown) => {
      // Without its status: a 404 from an App's sign-in must not pass for a missing branch or pull request.
      throw new ForgeError(
        0,
        `has no token: ${(error as Error).message}`,
        (error as Partial<ForgeError>).retryAt,
      );
    });
    // The error for a bad header would quote it.
    if (/[^!-~]/.test(token)) throw new Error('the token holds a space or a character outside ASCII');
    return token;
  }

  #requireMaySend(): void {
    if (this.#disconnected) throw new Error('disconnected');
    const { until, status } = this.#hold;
    if (this.#now() >= until) return;
    throw new ForgeError(status, `waits until ${new Date(until).toISOString()}, as the forge asked`, until);
  }

  async #exchange({ method, url, body }: Outgoing, token: string): Promise<RawAnswer> {
    const cached = method === 'GET' ? this.#cache.get(url.href) : undefined;
    const etag = cached?.headers.get('etag');
    const headers = {
      Accept: 'application/json',
      'User-Agent': 'gitweir',
      Authorization: `Bearer ${token}`,
      ...this.#options.headers,
      ...(body && { 'Content-Type': 'application/json' }),
      ...(etag && { 'If-None-Match': etag }),
    };
    const answer = await this.#withDeadline((signal) =>
      this.#follow(url, { method, headers, body: JSON.stringify(body), signal, redirect: 'manual' }),
    );
    this.#heedLimit(answer);
    if (answer.status === 304 && cached)
      return answer.headers.has('link') ? { ...cached, headers: answer.headers } : cached;
    if (method === 'GET') this.#remember(url, answer);
    return answer;
  }

  async #withDeadline(work: (signal: AbortSignal) => Promise<RawAnswer>): Promise<RawAnswer> {
    const { timeoutMs } = this.#limits;
    const control = new AbortController();
    const deadline = setTimeout(() => {
      control.abort(new Error(`no answer in ${timeoutMs / 1000}s`));
    }, timeoutMs);
    this.#underWay.add(control);
    try {
      return await work(control.signal);
    } finally {
      clearTimeout(deadline);
      this.#underWay.delete(control);
    }
  }

  /** A renamed repository redirects. The request is repeated as it was, so a write never turns into a read. */
  async #follow(first: URL, request: RequestInit): Promise<RawAnswer> {
    let url = first;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await fetch(url, { ...request, dispatcher: this.#pool.dispatcherFor(url) });
      const { status } = response;
      const headers = new Headers([...response.headers]);
      const text = await readAtMost(response, this.#limits.answerBytes);
      const location = headers.get('location');
      if (!REDIRECTS.has(status) || location === null) return { status, headers, text };
      url = new URL(location, url);
      if (url.origin !== first.origin) {
        throw new ForgeError(status, `redirects to ${url.origin}, where no token is sent; check --forge-url`);
      }
    }
    throw new Error(`more than ${MOST_REDIRECTS} redirects`);
  }

  #heedLimit(answer: RawAnswer): void {
    const now = this.#now();
    const wait = waitAskedBy(answer, now);
    if (wait === undefined || now + wait <= this.#hold.until) return;
    this.#hold = { until: now + wait, status: answer.status >= 500 ? answer.status : 429 };
  }

  #remember(url: URL, answer: RawAnswer): void {
    const { status, headers, text } = answer;
    if (status !== 200 || !headers.has('etag') || isFullLastPage(url, answer)) return;
    this.#cache.set(url.href, answer, text.length + HEADER_BYTES);
  }

  #interpret(answer: RawAnswer): Answer {
    const { status, headers, text } = answer;
    if (status === 401) this.#options.onUnauthorized?.();
    if (status >= 300) {
      const retryAt = this.#hold.until > this.#now() ? this.#hold.until : undefined;
      throw new ForgeError(status, describeRefusal(answer, retryAt !== undefined), retryAt);
    }
    try {
      return { headers, content: status === 204 ? undefined : JSON.parse(text) };
    } catch {
      throw new ForgeError(status, 'did not answer with JSON; check --forge and --forge-url');
    }
  }
}

async function readAtMost({ body }: Response, maxBytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(`the answer is over ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
