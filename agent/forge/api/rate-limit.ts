const SECOND_MS = 1000;
/** What GitHub asks for when it names no time. */
const DEFAULT_WAIT_MS = 60_000;
/** The forges count by the hour at most, so a longer wait is a proxy's mistake. */
const LONGEST_WAIT_MS = 3_600_000;
/** A reset below this is a number of seconds to wait, and not a time. */
const EARLIEST_EPOCH_SECONDS = 1e9;

export interface RawAnswer {
  status: number;
  headers: Headers;
  text: string;
}

/** How long the answer asks to be left alone, if it does. A success may spend the last of the quota. */
export function waitAskedBy(answer: RawAnswer, now: number): number | undefined {
  const { status, headers, text } = answer;
  // The forge's times are compared with the forge's clock, which may differ from ours.
  const forgeNow = Date.parse(headers.get('date') ?? '') || now;
  const named = [status >= 400 ? retryAfter(headers, forgeNow) : NaN, quotaReset(headers, forgeNow)].filter(
    (wait) => !Number.isNaN(wait),
  );
  if (named.length > 0) return Math.min(Math.max(...named, SECOND_MS), LONGEST_WAIT_MS);
  return status === 429 || (status === 403 && /rate limit/i.test(text)) ? DEFAULT_WAIT_MS : undefined;
}

function retryAfter(headers: Headers, forgeNow: number): number {
  const value = headers.get('retry-after') ?? '';
  return /^\d+$/.test(value) ? Number(value) * SECOND_MS : Date.parse(value) - forgeNow;
}

function quotaReset(headers: Headers, forgeNow: number): number {
  const read = (name: string): string | null => headers.get(`x-${name}`) ?? headers.get(name);
  if (read('ratelimit-remaining') !== '0') return NaN;
  const reset = Number(read('ratelimit-reset') ?? NaN);
  return reset * SECOND_MS - (reset < EARLIEST_EPOCH_SECONDS ? 0 : forgeNow);
}
