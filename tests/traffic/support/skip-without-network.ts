import { beforeEach, inject } from 'vitest';

// A hook runs before a test's fixtures, so none of those looks for the lab that is not there.
beforeEach(({ skip }) => {
  const reason = inject('whyNoNetwork');
  if (reason) skip(reason);
});
