import { get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { PodAnswer } from '../../../lab/kubelet/pod-servers.js';
import { messageOf } from '../../../lab/log.js';
import { LOOPBACK } from '../../../lab/loopback.js';
import { requireLabNetwork } from '../../../lab/traffic/network.js';
import { TRAEFIK_PORTS } from '../../../lab/traffic/traefik.js';
import type { Via } from './via.js';

export interface Request {
  /** The Host header. It is never resolved: every request goes to Traefik. */
  host: string;
  path?: string;
  headers?: Record<string, string>;
  via: Via;
}

export interface Reply {
  /** 0 if no whole answer came. */
  status: number;
  /** Only if a pod answered. */
  body?: PodAnswer;
  /** Otherwise: Traefik's own answer, or what became of the connection. */
  error?: string;
}

const TIMEOUT_MS = 15_000;

/** One GET, never repeated. */
export async function send({ host, path = '/', headers, via }: Request): Promise<Reply> {
  requireLabNetwork('Test traffic');
  const target = { host: LOOPBACK, port: TRAEFIK_PORTS[via], path, headers: { ...headers, host } };
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      // A connection of its own: a reused one could be closed by the server just as the request leaves.
      get({ ...target, agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) }, resolve).on('error', reject);
    });
    const [status, content] = [response.statusCode ?? 0, await text(response)];
    if (status === 200) return { status, body: JSON.parse(content) };
    return { status, error: content.trim() || response.statusMessage };
  } catch (error) {
    return { status: 0, error: messageOf(error) };
  }
}

/** One after another, for measuring a share. */
export async function sendMany(request: Request, count: number): Promise<Reply[]> {
  const replies = [];
  while (replies.length < count) replies.push(await send(request));
  return replies;
}
