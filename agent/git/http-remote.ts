import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import type { GitHttpRequest, GitHttpResponse, HttpClient } from 'isomorphic-git';
import { CREDENTIAL_VARIABLES, type GitCredentials } from './credentials.js';
import { GitError, mebibytes, TooLargeError } from './errors.js';
import { baseOf } from './repository-url.js';

export interface Visit {
  credentials?: GitCredentials;
  /** The credentials, if any, are the forge's token. */
  fromForge: boolean;
  signal: AbortSignal;
}

/** What the git library needs to reach the remote for one operation. */
export interface Channel {
  url: string;
  http: HttpClient;
  bytesReceived: () => number;
}

interface Outgoing {
  url: URL;
  method?: string;
  headers: OutgoingHttpHeaders;
  body?: Buffer;
}

const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const IDLE_CONNECTION_MS = 30_000;

/**
 * Git's HTTP transport, in place of the library's, which gives up after five silent seconds and has no limit
 * on size. An answer is handed on only when it is whole, so a broken connection never damages a clone.
 */
export class HttpRemote {
  readonly #url: URL;
  readonly #httpAgent = new http.Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS });
  readonly #httpsAgent: https.Agent;

  constructor(url: URL, ca?: string) {
    this.#url = url;
    this.#httpsAgent = new https.Agent({ keepAlive: true, timeout: IDLE_CONNECTION_MS, ca });
  }

  open(visit: Visit, maxBytes: number): Channel {
    const url = baseOf(this.#url);
    let movedTo = url;
    let received = 0;
    const request = async ({ method, headers = {}, ...given }: GitHttpRequest): Promise<GitHttpResponse> => {
      const body = given.body && (await buffer(Readable.from(given.body)));
      const target = new URL(movedTo + given.url.slice(url.length));
      try {
        const { response, from } = await this.#follow({ url: target, method, headers, body }, visit);
        // As in git, a redirect of the first request moves the later ones too.
        if (method === 'GET') movedTo = baseOf(from).replace(/\/info\/refs$/, '');
        const content = await readAtMost(response, maxBytes, url);
        received += content.length;
        return answerOf(response, from, content);
      } catch (error) {
        this.disconnect();
        throw visit.signal.aborted ? visit.signal.reason : explain(error, url);
      }
    };
    return { url, http: { request }, bytesReceived: () => received };
  }

  disconnect(): void {
    this.#httpAgent.destroy();
    this.#httpsAgent.destroy();
  }

  async #follow(first: Outgoing, visit: Visit): Promise<{ response: IncomingMessage; from: URL }> {
    let { url } = first;
    for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const credentials = url.origin === this.#url.origin ? visit.credentials : undefined;
      const headers = { ...first.headers, ...authorization(credentials) };
      const response = await this.#send({ ...first, url, headers }, visit.signal);
      const { statusCode = 0 } = response;
      if (statusCode === 200) return { response, from: url };
      response.destroy();
      const { location } = response.headers;
      if (!REDIRECTS.has(statusCode) || !location) throw this.#refusal(statusCode, url, visit);
      url = this.#redirected(url, location);
    }
    throw new GitError(`${baseOf(this.#url)} redirects more than ${MOST_REDIRECTS} times`);
  }

  #redirected(from: URL, location: string): URL {
    const target = new URL(location, from);
    if (target.protocol !== 'https:' && target.protocol !== from.protocol) {
      throw new GitError(
        `${baseOf(this.#url)} redirects to ${target.protocol}//${target.host}, which is not secure`,
      );
    }
    return target;
  }

  #send(outgoing: Outgoing, signal: AbortSignal): Promise<IncomingMessage> {
    const { url, method, body } = outgoing;
    const [protocol, agent] = url.protocol === 'https:' ? [https, this.#httpsAgent] : [http, this.#httpAgent];
    // Some hosts speak git's protocol only to an agent whose name starts like this.
    const headers = { ...outgoing.headers, 'User-Agent': 'git/gitweir' };
    return new Promise((resolve, reject) => {
      let answered = false;
      const request = protocol.request(url, { method, headers, agent, signal }, (response) => {
        answered = true;
        resolve(response);
      });
      request.on('error', (error) => {
        const closedWhileIdle = request.reusedSocket && !answered && !signal.aborted;
        if (closedWhileIdle) resolve(this.#send(outgoing, signal));
        else reject(error);
      });
      request.end(body);
    });
  }

  #refusal(status: number, from: URL, { credentials, fromForge }: Visit): GitError {
    const answer = `${baseOf(this.#url)} answered ${status} ${http.STATUS_CODES[status] ?? ''}`.trim();
    // Azure DevOps asks for a sign-in with 203.
    if (![203, 401, 403, 404].includes(status)) return new GitError(answer);
    if (credentials && from.origin !== this.#url.origin) {
      return new GitError(
        `${answer} after a redirect to ${from.origin}, where credentials are not sent; use the repository's new URL`,
      );
    }
    const origin = fromForge
      ? `the forge's token, in place of ${CREDENTIAL_VARIABLES}`
      : CREDENTIAL_VARIABLES;
    const advice = credentials
      ? `check that the credentials (${origin}) are valid and may read the repository`
      : `for a private repository set ${CREDENTIAL_VARIABLES}`;
    return new GitError(`${answer}: ${status === 404 ? 'check the URL, and ' : ''}${advice}`);
  }
}

function authorization(credentials: GitCredentials | undefined): OutgoingHttpHeaders {
  if (!credentials) return {};
  const pair = Buffer.from(`${credentials.username}:${credentials.password}`);
  return { Authorization: `Basic ${pair.toString('base64')}` };
}

async function readAtMost(response: IncomingMessage, maxBytes: number, url: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) {
      throw new TooLargeError(
        `${url} is larger than ${mebibytes(maxBytes)}; keep large files out of the synced branch`,
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function answerOf(response: IncomingMessage, from: URL, content: Buffer): GitHttpResponse {
  const type = response.headers['content-type']?.split(';')[0] ?? '';
  if (!type.startsWith('application/x-git-')) {
    throw new GitError(`${baseOf(from)} did not answer as a git server does; use the repository's clone URL`);
  }
  return {
    url: from.href,
    statusCode: 200,
    statusMessage: 'OK',
    headers: { 'content-type': type },
    body: Readable.from([withHead(content, type)])[Symbol.asyncIterator](),
  };
}

/**
 * A remote whose default branch was never pushed lists no HEAD. The library's fetch then fails, although it
 * only wants to report that branch's name.
 */
function withHead(content: Buffer, type: string): Buffer {
  const listsRefs = type.endsWith('-advertisement') && content.includes('\0');
  if (!listsRefs || content.includes(' HEAD\0')) return content;
  const headAndFlush = `0032${'0'.repeat(40)} HEAD\n0000`;
  return Buffer.concat([content.subarray(0, -'0000'.length), Buffer.from(headAndFlush)]);
}

function explain(error: unknown, url: string): GitError {
  if (error instanceof GitError) return error;
  const { message, code = 'unknown cause' } = error as NodeJS.ErrnoException;
  const advice = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code)
    ? '; name the certificate authority in NODE_EXTRA_CA_CERTS'
    : '';
  return new GitError(`the connection to ${url} failed: ${message || code}${advice}`, { cause: error });
}
