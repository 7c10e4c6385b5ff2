import { checkSignature, type TrustedKeys } from '../../git/signatures/trusted-keys.js';
import { LONGEST_STRETCH, type Stretch } from '../../history/history.js';
import { type Proven, type Refused, short } from './finding.js';

export const TOO_OLD: Refused = { refusal: `it was made more than ${LONGEST_STRETCH} commits ago` };

/** It is the commit that made the value which counts: signing a later one, or a merge, vouches for nothing. */
export async function signedOrigin({ origin }: Stretch, keys: TrustedKeys): Promise<Proven | Refused> {
  if (!origin) return TOO_OLD;
  const signature = await checkSignature(origin, keys);
  return 'refusal' in signature
    ? { refusal: `commit ${short(origin.id)} ${signature.refusal}` }
    : { proof: { by: [signature.signer], commit: origin.id }, at: origin.committedAt };
}
