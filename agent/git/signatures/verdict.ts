/** A refusal completes the sentence "commit abc1234 …". */
export type Verdict = { signer: string } | { refusal: string };

export const UNREADABLE: Verdict = { refusal: 'has a signature that cannot be read' };

export function unknownKey(fingerprint: string): Verdict {
  return { refusal: `is signed by an unknown key (${fingerprint})` };
}

export function mismatch(signer: string): Verdict {
  return { refusal: `does not match its signature, which names the key of ${signer}` };
}

export function unusableKey(signer: string, cause: string): Verdict {
  return { refusal: `is signed by a key that ${cause} (${signer})` };
}
