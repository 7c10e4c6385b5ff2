import type { TrustedKeys } from '../../git/signatures/trusted-keys.js';

/** Who may approve. It is set on the agent, out of reach of the repository that it guards. */
export interface Rules {
  /** 0 when no pull request is needed. */
  minReviews: number;
  /** Logins. Without any, everyone who may write to the repository. */
  approvers: string[];
  excludeChangeAuthor: boolean;
  keys: TrustedKeys | undefined;
  /** Changes with any of the above, so that a proof under laxer rules is made again. */
  fingerprint: string;
}

export function demandsProof({ minReviews, keys }: Rules): boolean {
  return minReviews > 0 || keys !== undefined;
}
