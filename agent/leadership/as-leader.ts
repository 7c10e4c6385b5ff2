import type { Logger } from 'pino';
import type { KubeClient } from '../kube/client.js';
import { Elector } from './elector.js';

export interface Term {
  /** Refuses every write for which the Lease is not certain to be held. */
  client: KubeClient;
  mayWrite: () => boolean;
  /** Aborts when the process is told to stop, or has lost the Lease. */
  signal: AbortSignal;
}

interface Candidate {
  name: string;
  namespace: string;
  client: KubeClient;
  log: Logger;
  signal: AbortSignal;
}

const LAST_WRITES_MS = 3_000;

/** Waits for the agent's Lease, and holds it while `work` runs. Throws if another process takes it. */
export async function asLeader(candidate: Candidate, work: (term: Term) => Promise<void>): Promise<void> {
  const elector = new Elector(candidate.client, candidate, candidate.log);
  if (!(await elector.campaign(candidate.signal))) return;

  const mayWrite = (): boolean => elector.mayWrite;
  const client = candidate.client.fencedBy(mayWrite);
  const [working, renewing] = [new AbortController(), new AbortController()];
  const rivalry = elector.lead(renewing.signal).finally(working.abort.bind(working));
  try {
    await work({ client, mayWrite, signal: AbortSignal.any([candidate.signal, working.signal]) });
  } finally {
    renewing.abort();
    await rivalry;
    await elector.resign(() => client.writesEndWithin(LAST_WRITES_MS));
  }
  const rival = await rivalry;
  if (rival !== undefined) throw new Error(`${rival} has taken over as leader; start again to stand by`);
}
