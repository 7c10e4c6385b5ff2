import type { Ledger, Release, ReleaseSpec } from '../../../schemas/types/release.js';
import { gatesOf } from '../../history/history.js';
import { spanOf } from '../../history/past.js';
import { digest } from '../../manifests/digest.js';
import { approvalAtStake, type Evidence, gatesAtStake } from './in-force.js';
import { Inquiry } from './inquiry.js';
import { proveApproval, type Sources } from './prove-approval.js';
import { proveGates } from './prove-gates.js';
import { demandsProof } from './rules.js';

/** Gathers the proofs of one workload. No round waits for the forge: an answer asks for the next one. */
export class ProofWatch {
  readonly #key: string;
  readonly #sources: Sources;
  readonly #gates: Inquiry;
  readonly #approval: Inquiry;

  constructor(key: string, sources: Sources, onFinding: () => void) {
    this.#key = key;
    this.#sources = sources;
    this.#gates = new Inquiry(onFinding);
    this.#approval = new Inquiry(onFinding);
  }

  evidenceOn(spec: ReleaseSpec, ledger: Ledger): Evidence {
    return {
      rules: this.#sources.rules,
      gates: this.#gates.findingOn(gatesSubject(spec, ledger)),
      approval: this.#approval.findingOn(digest(spec.approval, FULL_DIGEST)),
    };
  }

  /** Starts the inquiries that are due into what `tip` declares, and says when the next one is. */
  investigate(release: Release, tip: string, ledger: Ledger): number {
    const { spec } = release;
    const [key, sources] = [this.#key, this.#sources];
    const due = [Infinity];

    const trusted = demandsProof(sources.rules) ? gatesAtStake(spec, ledger) : undefined;
    if (trusted) {
      const question = { key, tip, trusted, since: Date.parse(ledger.trust?.since ?? '') };
      due.push(this.#gates.pursue(gatesSubject(spec, ledger), tip, () => proveGates(question, sources)));
    } else this.#gates.dropUnless(gatesSubject(spec, ledger));

    const subject = digest(spec.approval, FULL_DIGEST);
    // Where no proof is demanded, the release may end before it is known who approved.
    const isOpen =
      approvalAtStake(spec, ledger, sources.rules) !== undefined || this.#approval.isUnsettled(subject);
    if (spec.approval && isOpen) {
      const question = { ...spanOf(release, tip), key, approval: spec.approval };
      due.push(this.#approval.pursue(subject, tip, () => proveApproval(question, sources)));
    } else this.#approval.dropUnless(subject);
    return Math.min(...due);
  }
}

/** A short one could be matched by trying values. */
const FULL_DIGEST = 64;

function gatesSubject(spec: ReleaseSpec, { trust }: Ledger): string {
  return digest([gatesOf(spec), trust?.gates], FULL_DIGEST);
}
