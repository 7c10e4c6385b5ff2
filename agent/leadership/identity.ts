import { randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { digest } from '../manifests/digest.js';

/** `HOST_SPACE_PID`. The space names the processes that can see each other, so that a pid means the same to them. */
export function ownIdentity(): string {
  return `${hostname()}_${processSpace()}_${process.pid}`;
}

/** Only a holder in the same space can be known to be dead. Any other has its Lease run out. */
export function isKnownDead(holder: string, own: string): boolean {
  const [space, pid] = holder.split('_').slice(-2);
  if (space !== own.split('_').at(-2) || !/^[1-9]\d*$/.test(pid ?? '')) return false;
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

function processSpace(): string {
  try {
    return digest([
      hostname(),
      readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'),
      readlinkSync('/proc/self/ns/pid'),
    ]);
  } catch {
    return randomBytes(5).toString('hex');
  }
}
