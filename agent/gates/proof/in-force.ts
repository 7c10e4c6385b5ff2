import type {
  ApprovalSpec,
  ApprovalVerdict,
  Gates,
  Ledger,
  ReleaseSpec,
  Trust,
} from '../../../schemas/types/release.js';
import { gatesOf } from '../../history/history.js';
import { sameData } from '../../manifests/digest.js';
import { isSpent } from '../approval.js';
import type { Finding } from './finding.js';
import { demandsProof, type Rules } from './rules.js';

export interface Evidence {
  rules: Rules;
  /** About the gates and the approval of the spec. Undefined while they are being looked into. */
  gates: Finding | undefined;
  approval: Finding | undefined;
}

/** Why something that git declares does not count. `Unverified` may pass, and `Unproven` will not. */
export interface Objection {
  reason: Extract<ApprovalVerdict['reason'], 'Unproven' | 'Unverified'>;
  message: string;
  /** The first answer is still on its way. */
  pending: boolean;
}

/** What git declares, less what lacks its proof. */
export interface InForce {
  spec: ReleaseSpec;
  trust: Trust | undefined;
  toGates?: Objection;
  toApproval?: Objection;
}

/** Between the agent's clock and those of the forge and of whoever signs. */
const CLOCK_SKEW_MS = 10 * 60_000;

export function inForce(
  spec: ReleaseSpec,
  ledger: Ledger,
  evidence: Evidence | undefined,
  now: number,
): InForce {
  if (!evidence) return { spec, trust: undefined };
  const { trust: approvalTrust, objection: toApproval } = approvalInForce(spec, ledger, evidence);
  if (!demandsProof(evidence.rules)) return { spec, trust: approvalTrust };

  const { trust: gatesTrust, objection: toGates } = gatesInForce(spec, ledger, evidence.gates, now);
  const gates = gatesOf(gatesTrust.gates ?? {});
  // Stopping a release takes no more proof than aborting it.
  const paused = gates.paused ?? spec.paused;
  return {
    spec: { ...spec, ...gates, paused },
    trust: { ...gatesTrust, ...approvalTrust },
    toGates,
    toApproval,
  };
}

/** The gates in force, if git asks for others. A workload's first gates can only hold it back, so they are free. */
export function gatesAtStake(spec: ReleaseSpec, { trust }: Ledger): Gates | undefined {
  const trusted = trust?.gates;
  const isGated = trusted?.rollout !== undefined || trusted?.policy !== undefined;
  return isGated && !sameData(trusted, gatesOf(spec)) ? trusted : undefined;
}

/** The approval, if it would move the release and has no proof yet. */
export function approvalAtStake(spec: ReleaseSpec, ledger: Ledger, rules: Rules): ApprovalSpec | undefined {
  const { approval, revision } = spec;
  if (approval?.revision !== revision || approval.decision === 'abort' || isSpent(ledger, approval))
    return undefined;
  const proven = ledger.trust?.approval;
  return proven?.rules === rules.fingerprint && sameData(proven.spec, approval) ? undefined : approval;
}

function gatesInForce(
  spec: ReleaseSpec,
  ledger: Ledger,
  finding: Finding | undefined,
  now: number,
): { trust: Trust; objection?: Objection } {
  const gates = gatesOf(spec);
  const trusted = gatesAtStake(spec, ledger);
  const since = ledger.trust?.since ?? new Date(now - CLOCK_SKEW_MS).toISOString();
  if (!trusted) return { trust: { gates, since } };
  if (finding && 'proof' in finding)
    return { trust: { gates, since: new Date(Math.min(finding.at, now)).toISOString() } };

  const objection = objectionOf(finding, 'the change to its Rollout or ReleasePolicy');
  const advice =
    objection.reason === 'Unproven' ? '; the earlier gates hold: revert the change, then make it anew' : '';
  return {
    trust: { gates: trusted, since },
    objection: { ...objection, message: objection.message + advice },
  };
}

function approvalInForce(
  spec: ReleaseSpec,
  ledger: Ledger,
  { rules, approval: finding }: Evidence,
): { trust: Trust | undefined; objection?: Objection } {
  const stored = ledger.trust?.approval;
  const isKept = stored?.rules === rules.fingerprint && stored.spec.revision === spec.approval?.revision;
  const kept = isKept ? { approval: stored } : undefined;
  const { approval } = spec;
  if (approval && finding && 'proof' in finding)
    return { trust: { approval: { spec: approval, rules: rules.fingerprint, proof: finding.proof } } };
  return !approval || !approvalAtStake(spec, ledger, rules)
    ? { trust: kept }
    : {
        trust: kept,
        objection: objectionOf(finding, `the ${approval.decision === 'retry' ? 'retry' : 'approval'}`),
      };
}

function objectionOf(finding: Exclude<Finding, { proof: unknown }> | undefined, subject: string): Objection {
  if (!finding) return { reason: 'Unverified', message: `${subject} is being verified`, pending: true };
  return 'refusal' in finding
    ? { reason: 'Unproven', message: `${subject} is refused: ${finding.refusal}`, pending: false }
    : {
        reason: 'Unverified',
        message: `${subject} cannot be verified yet: ${finding.failure}`,
        pending: false,
      };
}
