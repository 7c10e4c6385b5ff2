import { describe, expect, test } from 'vitest';
import { rulesOf } from '../../../agent/cli/forge-options.js';
import { tallyReviews } from '../../../agent/gates/proof/reviews.js';
import { isSameChange } from '../../../agent/gates/proof/same-change.js';

const pullRequest = { number: 7, author: 'Author', head: 'head', mergedAt: 100 };
const review = (changes) => ({
  reviewer: 'one',
  verdict: 'approved',
  commit: 'head',
  official: true,
  at: 50,
  ...changes,
});
const tally = (reviews, rules = {}) =>
  tallyReviews(
    pullRequest,
    reviews.map(review),
    { minReviews: 1, approvers: [], ...rules },
    new Map([['agent', 'is the agent']]),
  );

describe('reviews', () => {
  test.each([
    [[{ reviewer: 'author' }], 'author is its author'],
    [[{ reviewer: 'Agent' }], 'Agent is the agent'],
    [[{ commit: 'earlier' }], 'one did not review its last commit'],
    [[{ commit: undefined }], 'one may not have seen what was merged'],
    [[{ official: false }], 'one may not approve in this repository'],
    [[{ verdict: 'dismissed' }], 'one had the review dismissed'],
    [[{ at: 101 }], 'one reviewed it after the merge'],
    [[{}, { verdict: 'changesRequested', at: 60 }], 'one asked for changes'],
    [[{ verdict: 'changesRequested' }, { at: 101 }], 'one asked for changes'],
  ])('%j do not count: %s', (reviews, flaw) => {
    expect(tally(reviews).refusal).toBe(
      `pull request #7 was merged with 0 of the 1 valid reviews that it needs: ${flaw}`,
    );
  });

  test('each person counts once, and only if listed', () => {
    expect(tally([{}, { at: 60 }], { minReviews: 2 }).refusal).toContain('1 of the 2');
    expect(tally([{}, { reviewer: 'two' }], { minReviews: 2 })).toEqual({ by: ['one', 'two'] });
    expect(tally([{}, { reviewer: 'Two' }], { approvers: ['two'] })).toEqual({ by: ['Two'] });
  });
});

test('a change carries over other fields, and nothing rides along with it', () => {
  const [base, head] = [{ steps: [1, 5] }, { steps: [2, 5] }];
  expect(isSameChange(base, head, { steps: [1, 6] }, { steps: [2, 6] })).toBe(true);
  expect(isSameChange(base, head, base, { steps: [2, 6] })).toBe(false);
  expect(isSameChange(base, head, { steps: [3, 5] }, head)).toBe(false);
  expect(isSameChange(base, head, { steps: [1, 5, 9] }, head)).toBe(false);
  expect(isSameChange(base, head, { ...base, policy: {} }, head)).toBe(false);
});

test.each([
  [{ minReviews: 1 }, '--min-reviews needs --forge'],
  [{ approvers: ['one'] }, '--approvers needs --forge'],
  [{ forge: 'gitea', excludeChangeAuthor: true }, '--exclude-change-author needs --min-reviews'],
  [{ forge: 'gitea', approvers: ['one'], minReviews: 0 }, '--approvers needs --min-reviews'],
  [{ forge: 'gitea', approvers: ['one'], minReviews: 2 }, 'can never be met'],
  [{ trustedKeys: 'no-such-file' }, 'cannot read --trusted-keys'],
])('the flags %j are refused', async (flags, message) => {
  await expect(rulesOf(flags)).rejects.toThrow(message);
});
