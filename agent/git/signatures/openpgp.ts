import { createMessage, enums, type PublicKey, type KeyID, readKeys, readSignature, verify } from 'openpgp';
import { mismatch, unknownKey, UNREADABLE, unusableKey, type Verdict } from './verdict.js';

/** A signer's clock may be ahead of the agent's. */
const CLOCK_SKEW_MS = 10 * 60_000;

/** Copies of one key are merged, so that an older copy cannot hide a revocation or a renewal. */
export async function addOpenPgpKeys(block: string, keys: Map<string, PublicKey>): Promise<void> {
  const found = await readKeys({ armoredKeys: block }).catch(() => {
    throw new Error('the OpenPGP block is damaged, or holds no key');
  });
  for (const read of found) {
    if (read.isPrivate()) throw new Error('this is a private key; list only public keys');
    const key = read.toPublic();
    const fingerprint = key.getFingerprint();
    keys.set(fingerprint, (await keys.get(fingerprint)?.update(key)) ?? key);
  }
}

/** Throws if the signature is malformed. */
export async function checkOpenPgpSignature(
  armoured: string,
  payload: Uint8Array,
  keys: PublicKey[],
  now: number,
): Promise<Verdict> {
  const signature = await readSignature({ armoredSignature: armoured });
  const [packet, ...others] = signature.packets;
  // Git signs bytes. A signature of text would also fit the commit with other line endings.
  if (packet?.signatureType !== enums.signature.binary || others.length > 0) return UNREADABLE;
  const id = packet.issuerKeyID;
  const key = keys.find((candidate) => candidate.getKeys(id).length > 0);
  if (!key) return unknownKey(`OpenPGP ${id.toHex().toUpperCase()}`);

  const signer = await nameOf(key);
  // The library judges a key by the date in the signature, which whoever holds the key can choose.
  const objection = await objectionTo(key, id, new Date(now));
  if (objection) return unusableKey(signer, objection);
  try {
    await verify({
      message: await createMessage({ binary: payload }),
      signature,
      verificationKeys: key,
      expectSigned: true,
      format: 'binary',
      date: new Date(now + CLOCK_SKEW_MS),
      // Renewing a key replaces its self-signature, which is then newer than the commits that the key signed.
      config: { allowInsecureVerificationWithReformattedKeys: true },
    });
    return { signer };
  } catch (error) {
    return failureOf(String(error), signer);
  }
}

async function nameOf(key: PublicKey): Promise<string> {
  const primary = await key.getPrimaryUser().catch(() => undefined);
  return primary?.user.userID?.userID ?? key.getFingerprint().toUpperCase();
}

async function objectionTo(key: PublicKey, id: KeyID, now: Date): Promise<string | undefined> {
  try {
    await key.getSigningKey(id, now);
    return undefined;
  } catch (error) {
    if (/revoked/i.test(String(error))) return 'is revoked';
    return /expired/i.test(String(error)) ? 'has expired' : 'is too weak, or not valid for signing';
  }
}

function failureOf(cause: string, signer: string): Verdict {
  if (/insecure/i.test(cause)) return { refusal: `has a signature with a weak hash (${signer})` };
  if (/future|expired/i.test(cause))
    return { refusal: `has a signature that is not valid at this time (${signer})` };
  return mismatch(signer);
}
