import { expect, test } from 'vitest';
import { Inquiry } from '../../../agent/gates/proof/inquiry.js';

async function answered(finding) {
  let inquiry;
  await new Promise((resolve) => {
    inquiry = new Inquiry(resolve);
    inquiry.pursue('approval', 'tip', () => Promise.resolve(finding));
  });
  return inquiry;
}

test('a proof outlasts the end of its release, but not a change of the file', async () => {
  const proven = { proof: { by: ['reviewer'], commit: 'tip' }, at: 0 };
  const inquiry = await answered(proven);
  inquiry.dropUnless('approval');
  expect(inquiry.findingOn('approval')).toEqual(proven);
  inquiry.dropUnless('another');
  expect(inquiry.findingOn('approval')).toBeUndefined();
});

test('a refusal that may be early is kept back, and asked about again', async () => {
  const inquiry = await answered({ refusal: 'no pull request', mayBeEarly: true });
  expect(inquiry.findingOn('approval')).toBeUndefined();
  expect(inquiry.isUnsettled('approval')).toBe(true);
});
