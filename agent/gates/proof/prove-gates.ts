import type { Gates } from '../../../schemas/types/release.js';
import type { TrustedKeys } from '../../git/signatures/trusted-keys.js';
import type { GatesAtCommit, Stretch } from '../../history/history.js';
import { sameData } from '../../manifests/digest.js';
import { type Proven, type Refused, short } from './finding.js';
import type { Sources } from './prove-approval.js';
import { provenBy, withoutPullRequest } from './reviewed.js';
import { isSameChange } from './same-change.js';
import { signedOrigin } from './signed.js';
import type { Merge, Witness } from './witness.js';

export interface GatesQuestion {
  key: string;
  tip: string;
  /** The gates in force, which differ from the tip's. */
  trusted: Gates;
  /** When they were proven. */
  since: number;
  ignoresPause?: boolean;
}

const MOST_CHANGES = 20;
const TOO_MANY: Refused = { refusal: `they were changed more than ${MOST_CHANGES} times since` };

/** A pause needs no proof. One that has none stays out of the gates in force, so ending it needs none either. */
export async function proveGates(question: GatesQuestion, sources: Sources): Promise<Proven | Refused> {
  const { key, tip, trusted } = question;
  const whole = await proveChanges(question, sources);
  if ('proof' in whole || trusted.paused) return whole;
  if (sameData(withoutPause(await sources.history.gatesAt(tip, key)), trusted)) return whole;
  const rest = await proveChanges({ ...question, ignoresPause: true }, sources);
  if ('refusal' in rest) return rest;
  return { ...rest, leavesPauseOut: true };
}

function withoutPause(gates: GatesAtCommit): GatesAtCommit {
  return typeof gates === 'string' ? gates : { ...gates, paused: undefined };
}

/**
 * Every change on the way from the gates in force to the tip's needs its proof. Were the last one enough,
 * a harmless reviewed edit would bring in whatever had been pushed before it.
 */
async function proveChanges(question: GatesQuestion, sources: Sources): Promise<Proven | Refused> {
  const { rules, witness } = sources;
  const signed = rules.keys && (await new Chain(question, sources).signed(question.tip, rules.keys));
  if (signed && ('refusal' in signed || rules.minReviews === 0)) return signed;
  if (!witness) throw new Error('reviews cannot be checked without a forge');

  const reviewed = await new Chain(question, sources).reviewed(question.tip, witness);
  // A commit is signed before it is merged, and the next one may be signed in between.
  return signed && 'proof' in reviewed ? { ...reviewed, at: Math.min(signed.at, reviewed.at) } : reviewed;
}

/** One walk back to the gates in force. */
class Chain {
  readonly #question: GatesQuestion;
  readonly #history: Sources['history'];
  #changes = 0;

  constructor(question: GatesQuestion, { history }: Sources) {
    this.#question = question;
    this.#history = history;
  }

  async signed(commit: string, keys: TrustedKeys): Promise<Proven | Refused> {
    if (++this.#changes > MOST_CHANGES) return TOO_MANY;
    const stretch = await this.#stretchFrom(commit);
    const finding = this.#unlessReplayed(await signedOrigin(stretch, keys));
    if ('refusal' in finding) return finding;

    const parents = stretch.origin?.parents ?? [];
    if (parents.length === 0) return { refusal: 'the history of the branch does not lead back to them' };
    for (const parent of parents) {
      const earlier = (await this.#isTrusted(parent)) ? finding : await this.signed(parent, keys);
      if ('refusal' in earlier) return earlier;
    }
    return finding;
  }

  async reviewed(commit: string, witness: Witness): Promise<Proven | Refused> {
    if (++this.#changes > MOST_CHANGES) return TOO_MANY;
    const stretch = await this.#stretchFrom(commit);
    for await (const merge of witness.mergesIn(stretch)) {
      const [base, head] = [await this.#gatesAt(merge.base), await this.#gatesAt(merge.pullRequest.head)];
      if (sameData(base, head)) continue;
      const finding = await this.#judge(merge, stretch, witness);
      if ('refusal' in finding) return finding;

      const after = await this.#gatesAt(commit);
      const leadsHere = (before: GatesAtCommit): boolean => isSameChange(base, head, before, after);
      if (leadsHere(this.#question.trusted)) return finding;
      const start = await this.#startOf(stretch, leadsHere);
      if (start === undefined)
        return {
          refusal: `commit ${short(merge.commit)} differs from what #${merge.pullRequest.number} showed`,
        };
      const earlier = await this.reviewed(start, witness);
      return 'refusal' in earlier ? earlier : finding;
    }
    return withoutPullRequest(stretch);
  }

  async #judge(merge: Merge, stretch: Stretch, witness: Witness): Promise<Proven | Refused> {
    // Whoever added the change to it would not count as its author, and could approve it.
    if (await witness.isAgents(merge))
      return { refusal: `pull request #${merge.pullRequest.number} is the agent's, and cannot change gates` };
    const { by, refusal } = await witness.tally(merge, () => Promise.resolve([stretch]));
    return refusal === undefined ? this.#unlessReplayed(provenBy(merge, by)) : { refusal };
  }

  /** The commit that a pull request was merged onto. After a rebase, its own earlier commits lie between. */
  async #startOf(stretch: Stretch, fits: (gates: GatesAtCommit) => boolean): Promise<string | undefined> {
    const merges = stretch.commits.filter(({ parents }) => parents.length > 1);
    for (const { parents } of merges.toReversed()) {
      const [first] = parents;
      const isInside = stretch.commits.some(({ id }) => id === first);
      if (first !== undefined && !isInside && fits(await this.#gatesAt(first))) return first;
    }
    let commit = stretch.origin?.parents[0];
    while (commit !== undefined && ++this.#changes <= MOST_CHANGES) {
      if (fits(await this.#gatesAt(commit))) return commit;
      commit = (await this.#stretchFrom(commit)).origin?.parents[0];
    }
    return undefined;
  }

  /** A merge can make any old commit an ancestor again, with the proof that it once had. */
  #unlessReplayed(finding: Proven | Refused): Proven | Refused {
    if ('refusal' in finding || finding.at >= this.#question.since) return finding;
    return { refusal: `commit ${short(finding.proof.commit)} is older than the gates in force` };
  }

  async #isTrusted(commit: string): Promise<boolean> {
    return sameData(await this.#gatesAt(commit), this.#question.trusted);
  }

  #stretchFrom(commit: string): Promise<Stretch> {
    return this.#history.stretchFrom(commit, (id) => this.#gatesAt(id));
  }

  async #gatesAt(commit: string): Promise<GatesAtCommit> {
    const gates = await this.#history.gatesAt(commit, this.#question.key);
    return this.#question.ignoresPause ? withoutPause(gates) : gates;
  }
}
