import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

export interface Credentials {
  server: string;
  /** The server's certificate, as PEM. */
  ca: string;
  token: string;
}

export interface Connection {
  /** A string body travels as it is, any other as JSON. A PATCH is a merge patch unless `contentType` differs. */
  request: <T = unknown>(method: string, path: string, body?: unknown, contentType?: string) => Promise<T>;
  /** A GET whose body the caller reads as it arrives. */
  stream: (path: string, signal: AbortSignal) => Promise<IncomingMessage>;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

// Longer than the API server's own limit of a minute, so that its answer comes first.
const REQUEST_TIMEOUT_MS = 70_000;

export function connect({ server, ca, token }: Credentials): Connection {
  const agent = new https.Agent({ keepAlive: true, maxSockets: 16 });

  async function send(
    path: string,
    options: https.RequestOptions,
    payload?: string,
  ): Promise<IncomingMessage> {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const outgoing = https.request(`${server}${path}`, { ...options, ca }, resolve).on('error', reject);
      outgoing.setHeader('Authorization', `Bearer ${token}`);
      // Node frames a DELETE's body only when told its length.
      if (payload !== undefined) outgoing.setHeader('Content-Length', Buffer.byteLength(payload));
      outgoing.end(payload);
    });
    const status = response.statusCode ?? 0;
    if (status >= 200 && status < 300) return response;
    const answer = (await readBody(response)) as string | { message: string };
    const reason = typeof answer === 'string' ? answer : answer.message;
    throw new ApiError(status, `${options.method ?? 'GET'} ${path}: ${status} ${reason}`);
  }

  return {
    async request<T>(method: string, path: string, body?: unknown, contentType?: string): Promise<T> {
      const defaultType = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
      const headers = { 'Content-Type': contentType ?? defaultType };
      const payload = body === undefined || typeof body === 'string' ? body : JSON.stringify(body);
      const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
      return (await readBody(await send(path, { method, headers, agent, signal }, payload))) as T;
    },
    // Outside the pool, where open watches would starve the requests.
    stream: (path, signal) => send(path, { agent: false, signal }),
  };
}

async function readBody(response: IncomingMessage): Promise<unknown> {
  const body = await text(response);
  return response.headers['content-type']?.includes('json') ? JSON.parse(body) : body;
}
