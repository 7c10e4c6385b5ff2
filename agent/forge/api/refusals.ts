import { STATUS_CODES } from 'node:http';
import { ForgeError } from '../forge.js';
import type { RawAnswer } from './rate-limit.js';

const ADVICE: Partial<Record<number, string>> = {
  401: '; check that the forge token is valid',
  403: "; check the forge token's permissions",
};

/** The status, and the reason if the answer is JSON. A proxy's error page would only be noise. */
export function describeRefusal({ status, text }: RawAnswer, limited: boolean): string {
  const reason = reasonIn(text) || (STATUS_CODES[status] ?? '');
  return `answered ${status} ${reason}${limited ? '' : (ADVICE[status] ?? '')}`;
}

function reasonIn(text: string): string {
  try {
    const { message, error, errors } = JSON.parse(text) as Record<string, unknown>;
    return [message ?? error, errors]
      .filter(Boolean)
      .map((part) => (typeof part === 'string' ? part : JSON.stringify(part)))
      .join(' ');
  } catch {
    return '';
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is ForgeError {
  return error instanceof ForgeError && statuses.includes(error.status);
}

export async function unlessMissing<Result>(request: Promise<Result>): Promise<Result | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isRefusal(error, 404)) return undefined;
    throw error;
  }
}
