import { readlinkSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { runCommand } from '../command.js';
import { messageOf } from '../log.js';

const POD_RANGE = '10.244.0.0/16';
const OWN_NAMESPACE = '/proc/self/ns/net';

// The variable names the namespace itself, so it means nothing when copied to a process outside.
const SET_UP = `set -e
ip() { PATH="$PATH:/usr/sbin:/sbin" env ip "$@"; }
ip link set lo up
ip route add local ${POD_RANGE} dev lo
GITWEIR_LAB_NETWORK=$(readlink ${OWN_NAMESPACE})
export GITWEIR_LAB_NETWORK
exec "$@"`;

export type CommandLine = [command: string, args: string[]];

/** The same command in a new network namespace, where every pod address is local and nothing leads out. */
export function inLabNetwork(...[command, args]: CommandLine): CommandLine {
  return ['unshare', ['-Urn', '/bin/sh', '-c', SET_UP, 'lab-network', command, ...args]];
}

/** Nothing if this machine can make such a namespace. */
export async function whyNoLabNetwork(env = process.env): Promise<string | undefined> {
  try {
    const { code, stderr } = await runCommand(...inLabNetwork('true', []), { env });
    return code === 0 ? undefined : `cannot make a network namespace: ${stderr.trim()}`;
  } catch (error) {
    return `cannot make a network namespace: ${messageOf(error)}`;
  }
}

export function isInLabNetwork(): boolean {
  return (
    process.platform === 'linux' &&
    process.env.GITWEIR_LAB_NETWORK === readlinkSync(OWN_NAMESPACE) &&
    Object.keys(networkInterfaces()).join() === 'lo'
  );
}

/** Anywhere else a pod's address may be a real machine's. */
export function requireLabNetwork(what: string): void {
  if (!isInLabNetwork()) throw new Error(`${what} may run only in a network namespace that the lab made`);
}
