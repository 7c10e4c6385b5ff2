import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Reply, Route } from '../http/server.js';
import { secretIn } from '../secrets.js';

/** The most that GitHub sends. */
const MAX_BODY_BYTES = 25 * 2 ** 20;

const ACCEPTED: Reply = { status: 202, body: 'accepted\n' };
const UNVERIFIED: Reply = { status: 401, body: 'the signature is missing or wrong\n' };
const TOO_LARGE: Reply = { status: 413, body: 'the body is too large\n', headers: { connection: 'close' } };

/**
 * `POST /webhook`, or nothing if no secret is set. A delivery is only a hint to look at the repository: its body
 * is hashed and never parsed, so a replay can cause no more than a fetch.
 */
export function webhookRoute(
  env: NodeJS.ProcessEnv,
  onEvent: () => void,
  maxBodyBytes = MAX_BODY_BYTES,
): Route | undefined {
  const readSecret = secretIn(env, 'GITWEIR_WEBHOOK_SECRET');
  if (!readSecret) return undefined;
  return {
    method: 'POST',
    path: '/webhook',
    async handle(request) {
      const reply = await judge(request, await readSecret(), maxBodyBytes);
      if (reply === ACCEPTED) onEvent();
      return reply;
    },
  };
}

async function judge(request: IncomingMessage, secret: string, maxBodyBytes: number): Promise<Reply> {
  if (secret === '') throw new Error('GITWEIR_WEBHOOK_SECRET is blank');
  const signature = signatureIn(request.headers);
  if (signature === undefined) {
    // GitLab sends the secret itself. Node reads a header's bytes as Latin-1.
    const token = Buffer.from(String(request.headers['x-gitlab-token'] ?? ''), 'latin1');
    if (!isSame(token, secret)) return UNVERIFIED;
  }
  const digest = await digestOfBody(request, secret, maxBodyBytes);
  if (digest === undefined) return TOO_LARGE;
  return signature === undefined || isSame(signature, `sha256=${digest}`) ? ACCEPTED : UNVERIFIED;
}

/** In GitHub's form. Gitea and Forgejo send the same digest under several names. */
function signatureIn(headers: IncomingHttpHeaders): string | undefined {
  const bare = headers['x-forgejo-signature'] ?? headers['x-gitea-signature'];
  return bare === undefined ? headers['x-hub-signature-256']?.toString() : `sha256=${bare.toString()}`;
}

async function digestOfBody(
  request: IncomingMessage,
  secret: string,
  maxBytes: number,
): Promise<string | undefined> {
  const hmac = createHmac('sha256', secret);
  let size = 0;
  // A destroyed request could not be answered.
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    hmac.update(chunk);
  }
  return hmac.digest('hex');
}

/** Compares hashes, so that the time taken tells neither the content nor the length. */
function isSame(given: Buffer | string, expected: string): boolean {
  const hashOf = (value: Buffer | string): Buffer => createHash('sha256').update(value).digest();
  return timingSafeEqual(hashOf(given), hashOf(expected));
}
