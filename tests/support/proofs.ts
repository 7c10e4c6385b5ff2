import { expect, onTestFinished } from 'vitest';
import { proveApproval } from '../../agent/gates/proof/prove-approval.js';
import { proveGates } from '../../agent/gates/proof/prove-gates.js';
import { Witness } from '../../agent/gates/proof/witness.js';
import { GitArchive } from '../../agent/git/git-archive.js';
import { History } from '../../agent/history/history.js';
import { approvalPath, approvalText } from '../../agent/manifests/approval-file.js';
import { isSourcePath } from '../../agent/manifests/manifest-path.js';
import { deploymentOf, toYaml } from '../cluster/support/web.js';

const KEY = 'shop/web';

export const image = (version) => ({ 'web.yaml': toYaml(deploymentOf('shop', { version })) });

export const approval = (step, issuedAt = undefined) => ({
  [approvalPath(KEY)]: approvalText(KEY, { revision: '0123456789', decision: 'approve', step, issuedAt }),
});

/** Long enough for git to merge an edit of the first step with one of the last. */
export function rollout(first = 1, last = 9, paused = undefined) {
  const steps = [first, 5, 5, 5, 5, last].map((replicas) => ({ replicas }));
  const spec = {
    workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    strategy: { paused, canary: { steps } },
  };
  const metadata = { name: 'web', namespace: 'shop' };
  return {
    'rollout.yaml': toYaml({ apiVersion: 'rollouts.kruise.io/v1beta1', kind: 'Rollout', metadata, spec }),
  };
}

/** Asks about shop/web as an agent with these rules would. */
export function proverFor(remote, rules, forge = undefined) {
  const archive = new GitArchive({ branch: 'main', path: '.', wanted: isSourcePath, ...remote });
  onTestFinished(() => archive.close());
  const history = new History(archive);
  const all = { minReviews: 0, approvers: [], excludeChangeAuthor: false, ...rules };
  const sources = { rules: all, history, witness: forge && new Witness(forge, all) };
  return {
    async approval(tip, stableCommit = tip) {
      const stableRevision = (await history.specAt(stableCommit, KEY))?.revision;
      const [approval] = await history.approvalsAt(tip, KEY);
      return proveApproval({ key: KEY, tip, stableRevision, approval }, sources);
    },
    async gates(tip, trustedCommit, since = 0) {
      return proveGates(
        { key: KEY, tip, trusted: await history.gatesAt(trustedCommit, KEY), since },
        sources,
      );
    },
  };
}

export const refused = (text) => expect.objectContaining({ refusal: expect.stringMatching(text) });
