import { onTestFinished } from 'vitest';
import { requireLabNetwork } from '../../../lab/traffic/network.js';
import { send, type Reply, type Request } from './send.js';

export interface Outcome extends Reply {
  request: Request;
  /** As `Date.now()`. */
  sentAt: number;
}

export interface Load {
  /** Grows as answers come, in the order of sending. */
  outcomes: Outcome[];
  /** Waits for the open requests. Rejects if a limit ended the load, which then proves nothing about the rest. */
  stop: () => Promise<Outcome[]>;
}

const LIMITS = { open: 32, count: 60_000, ms: 300_000 };

/** Concurrent tests must pass the `onTestFinished` of their own context. */
type LoadOptions = Partial<typeof LIMITS> & { onTestFinished?: typeof onTestFinished };

/** Cycles through the requests until stopped, or until the test ends. A busy machine lowers the rate. */
export function startLoad(
  requests: Request[],
  perSecond: number,
  { onTestFinished: onFinished = onTestFinished, ...limits }: LoadOptions = {},
): Load {
  requireLabNetwork('Test traffic');
  if (requests.length === 0 || !(perSecond > 0)) throw new Error('a load needs requests and a rate');
  const limit = { ...LIMITS, ...limits };
  const deadline = Date.now() + limit.ms;
  const outcomes: Outcome[] = [];
  let recorded: Promise<unknown> = Promise.resolve();
  let sent = 0;
  let open = 0;
  let exhausted = false;

  function sendNext() {
    if (open >= limit.open) return;
    const request = requests[sent++ % requests.length];
    const sentAt = Date.now();
    open++;
    const reply = send(request).finally(() => open--);
    recorded = recorded.then(async () => outcomes.push({ ...(await reply), request, sentAt }));
    exhausted = sent >= limit.count || sentAt >= deadline;
    if (exhausted) clearInterval(timer);
  }

  const timer = setInterval(sendNext, 1000 / perSecond);
  onFinished(() => clearInterval(timer));

  async function stop() {
    clearInterval(timer);
    await recorded;
    if (exhausted)
      throw new Error(`the load reached its limit after ${sent} requests, before it was stopped`);
    return outcomes;
  }

  return { outcomes, stop };
}

export function lost<T extends Reply>(replies: T[]): T[] {
  return replies.filter(({ status }) => status !== 200);
}
