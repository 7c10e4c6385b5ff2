import { beforeEach, describe, inject } from 'vitest';

export type Via = 'ingress' | 'gateway';

/** A suite whose requests go this way. Without the Gateway API CRDs, a `gateway` suite is skipped. */
export function describeVia(via: Via, defineTests: (via: Via) => void) {
  describe(`via ${via}`, () => {
    beforeEach(({ skip }) => {
      const reason = inject('whyNoGateway');
      if (via === 'gateway' && reason) skip(reason);
    });
    defineTests(via);
  });
}

export function describeEachVia(defineTests: (via: Via) => void) {
  describeVia('ingress', defineTests);
  describeVia('gateway', defineTests);
}
