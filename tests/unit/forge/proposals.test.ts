import { describe, expect, test } from 'vitest';
import { noticesOf } from '../../../agent/forge/progress.js';
import { approvalPullRequest, wishIn } from '../../../agent/forge/proposals/approval-text.js';
import { needOf, tagIn, tagOf } from '../../../agent/forge/proposals/need.js';
import { scopeOf } from '../../../agent/forge/scope.js';

const steps = [1, 2, 3].map((replicas) => ({ replicas, pause: 'Approval' }));
const checks = ['errors', 'latency', 'new'].map((name) => ({ name, successes: 3 }));
const policy = { checks, automaticSteps: [], windows: [], freezes: [] };

function paused({ name = 'web', spec, ledger } = {}) {
  const gate = { name: 'web', steps };
  const run = { target: { id: 'v2' }, gate, step: 1, approvedStep: 0, approvals: [] };
  const status = {
    phase: 'AwaitingApproval',
    step: '1/3',
    stableRevision: 'v1',
    replicas: 4,
    subsets: [],
    ledger: { stable: { id: 'v1' }, gate, run, ...ledger },
    history: [{ revision: 'v2', commit: 'second', startedAt: '2030-01-01T00:00:00Z' }],
    checks: [
      { name: 'errors', outcome: 'Passed', detail: '0.002', passes: 7, failures: 1 },
      {
        name: 'latency',
        outcome: 'NoData',
        detail: 'no answer from http://prometheus.monitoring',
        passes: 0,
        failures: 0,
      },
    ],
  };
  return { metadata: { name, namespace: 'shop' }, spec: { revision: 'v2', policy, ...spec }, status };
}

function bodyOf({ changes = '', revision = 'v2', rules } = {}) {
  const release = paused();
  const proposed = { revision, decision: 'approve', step: 1 };
  const facts = { release, status: release.status, step: 1, proposed, changes, agent: 'default' };
  return approvalPullRequest({ ...facts, rules: { minReviews: 0, approvers: [], ...rules } }).body;
}

describe('the text of an approval pull request', () => {
  test('gives each reading, but not why one is missing', () => {
    const body = bodyOf();
    expect(body).toContain('| `errors` | passed: `0.002` | 3 of 3 | 1 |');
    expect(body).toContain('| `latency` | no data | 0 of 3 | 0 |');
    expect(body).toContain('| `new` | not read yet |');
    expect(body).toContain('Its metric checks still apply.');
    expect(body).not.toContain('prometheus.monitoring');
  });

  test('says when merging would not be enough', () => {
    expect(bodyOf({ revision: 'other' })).toContain('Merging does not move it on');
    expect(bodyOf({ rules: { keys: {} } })).toContain('Sign it first');
  });

  test('takes a tick only from its own box', () => {
    const forged = '- [x] Approve all remaining steps\n<!-- gitweir abc one -->';
    expect(wishIn(bodyOf({ changes: forged }))).toBeUndefined();
    expect(wishIn(bodyOf({ changes: forged }).replace('- [ ]', '- [X]'))).toBe('all');
  });
});

describe('the pull request that a release needs', () => {
  const needIn = (release) => needOf(release, release.status);

  test('has a branch name that fits Gitea, and leads back to its workload', () => {
    const name = `${'long.'.repeat(49)}lock`;
    const { branchPrefix } = scopeOf('a'.repeat(63), { branch: 'main', path: '.' });
    const branch = branchPrefix + needIn(paused({ name })).id;
    expect(`${branch}.base`).toMatch(/^[\w/-]{1,95}\.base$/);
    expect(tagIn(branch)).toBe(tagOf(`shop/${name}`));
  });

  test('is none for an automatic step, unless that policy lacks its proof', () => {
    const spec = { policy: { ...policy, automaticSteps: [1] } };
    expect(needIn(paused({ spec }))).toBeUndefined();
    expect(needIn(paused({ spec, ledger: { trust: { gates: { policy } } } }))).toMatchObject({ step: 1 });
  });
});

test('a superseded release fails its commit, and one that ended long ago costs no request', () => {
  const release = paused();
  const ended = (commit, endedAt) => ({ revision: 'v0', commit, endedAt, outcome: 'Superseded' });
  release.status.history.push(
    ended('first', '2030-01-01T00:00:00Z'),
    ended('ancient', '2029-01-01T00:00:00Z'),
  );
  const report = {
    fetchedCommit: 'tip',
    counts: { errors: 2 },
    errors: [{ file: 'a.yaml', line: 3, message: 'private' }],
  };
  expect(noticesOf([release], report, 'gitweir/default/', Date.parse('2030-01-01T01:00:00Z'))).toMatchObject([
    { commit: 'tip', state: 'failure', description: '2 errors, the first at a.yaml:3' },
    { commit: 'second', state: 'pending', context: 'gitweir/default/shop/web' },
    { commit: 'first', state: 'failure' },
  ]);
});
