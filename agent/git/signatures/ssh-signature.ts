import { createHash } from 'node:crypto';
import { fingerprintOf, isSignedBy } from './ssh-key.js';
import type { SshSigner } from './ssh-signer.js';
import { wireFields, WireReader } from './ssh-wire.js';
import { mismatch, unknownKey, UNREADABLE, unusableKey, type Verdict } from './verdict.js';

const ARMOUR = /^-----BEGIN SSH SIGNATURE-----\r?\n([A-Za-z0-9+/=\r\n]+)-----END SSH SIGNATURE-----\s*$/;
const MAGIC = 'SSHSIG';
const NAMESPACE = 'git';
const HASHES = new Set(['sha256', 'sha512']);

/** The format is OpenSSH's PROTOCOL.sshsig. Throws if the signature is malformed. */
export function checkSshSignature(
  armoured: string,
  payload: Uint8Array,
  signers: SshSigner[],
  now: number,
): Verdict {
  const reader = new WireReader(Buffer.from(ARMOUR.exec(armoured)?.[1] ?? '', 'base64'));
  if (reader.take(MAGIC.length).toString() !== MAGIC || reader.take(4).readUInt32BE() !== 1)
    return UNREADABLE;
  const fingerprint = fingerprintOf(reader.field());
  const [namespace, , hash, signature] = [reader.text(), reader.field(), reader.text(), reader.field()];
  reader.end();
  if (!HASHES.has(hash)) return UNREADABLE;
  if (namespace !== NAMESPACE) return { refusal: 'has a signature that was not made for git' };

  const listed = signers.filter(({ key }) => key.fingerprint === fingerprint);
  const signer = listed.find((candidate) => !objectionTo(candidate, now)) ?? listed[0];
  if (!signer) return unknownKey(fingerprint);
  const digest = createHash(hash).update(payload).digest();
  const message = Buffer.concat([Buffer.from(MAGIC), wireFields(NAMESPACE, '', hash, digest)]);
  if (!isSignedBy(signer.key, message, signature)) return mismatch(signer.name);
  const objection = objectionTo(signer, now);
  return objection ? unusableKey(signer.name, objection) : { signer: signer.name };
}

function objectionTo({ signsCommits, validAfter, validBefore }: SshSigner, now: number): string | undefined {
  if (!signsCommits) return 'is not trusted for git';
  if (now < validAfter) return 'is not valid yet';
  return now > validBefore ? 'has expired' : undefined;
}
