import type { PublicKey } from 'openpgp';
import type { CommitRecord } from '../archive.js';
import { checkSshSignature } from './ssh-signature.js';
import { parseSshSigner, type SshSigner } from './ssh-signer.js';
import { UNREADABLE, type Verdict } from './verdict.js';

export interface TrustedKeys {
  ssh: SshSigner[];
  /** By fingerprint. */
  openPgp: Map<string, PublicKey>;
}

const BLOCK_START = '-----BEGIN PGP PUBLIC KEY BLOCK-----';
const BLOCK_END = '-----END PGP PUBLIC KEY BLOCK-----';
const PRIVATE_KEY = /^(-+ ?BEGIN .*(PRIVATE|SECRET) KEY|PuTTY-User-Key-File)/;

/** SSH public keys, allowed_signers lines and OpenPGP public key blocks, in any mix. No error repeats the text. */
export async function readTrustedKeys(text: string, file: string): Promise<TrustedKeys> {
  const keys: TrustedKeys = { ssh: [], openPgp: new Map() };
  const lines = text.split('\n').map((line) => line.trim());
  for (let index = 0; index < lines.length;) {
    try {
      index += await addEntry(lines.slice(index), keys);
    } catch (error) {
      throw new Error(`${file}:${index + 1}: ${(error as Error).message}`, { cause: error });
    }
  }
  if (keys.ssh.length + keys.openPgp.size === 0) throw new Error(`${file}: holds no key`);
  return keys;
}

/** A key must be valid now. The dates in a commit prove nothing, since its signer chooses them. */
export async function checkSignature({ signature }: CommitRecord, keys: TrustedKeys): Promise<Verdict> {
  if (!signature) return { refusal: 'is not signed' };
  const { armoured, payload } = signature;
  if (armoured.split('-----BEGIN ').length > 2) return { refusal: 'has more than one signature' };
  if (armoured.startsWith('-----BEGIN PGP ')) {
    const { checkOpenPgpSignature } = await import('./openpgp.js');
    return checkOpenPgpSignature(armoured, payload, [...keys.openPgp.values()], Date.now()).catch(
      () => UNREADABLE,
    );
  }
  if (!armoured.startsWith('-----BEGIN SSH '))
    return { refusal: 'has a signature that is neither SSH nor OpenPGP' };
  try {
    return checkSshSignature(armoured, payload, keys.ssh, Date.now());
  } catch {
    return UNREADABLE;
  }
}

/** Reads the entry that `lines` start with, and gives how many of them it took. */
async function addEntry(lines: string[], keys: TrustedKeys): Promise<number> {
  const [line = ''] = lines;
  if (line === '' || line.startsWith('#')) return 1;
  if (PRIVATE_KEY.test(line)) throw new Error('this is a private key; list only public keys');
  if (line !== BLOCK_START) {
    keys.ssh.push(parseSshSigner(line));
    return 1;
  }
  const end = lines.findIndex((later, index) => index > 0 && later.startsWith('-----'));
  if (lines[end] !== BLOCK_END) throw new Error('the OpenPGP block has no end');
  // The library is large, and many installations use only SSH keys.
  const { addOpenPgpKeys } = await import('./openpgp.js');
  await addOpenPgpKeys(lines.slice(0, end + 1).join('\n'), keys.openPgp);
  return end + 1;
}
