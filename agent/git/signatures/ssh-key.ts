import { createHash, createPublicKey, type JsonWebKey, type KeyObject, verify } from 'node:crypto';
import { WireReader } from './ssh-wire.js';

export interface SshKey {
  type: string;
  fingerprint: string;
  publicKey: KeyObject;
  /** Only a hardware key has one. */
  application?: Buffer;
}

interface Curve {
  name: string;
  hash: string;
  bytes: number;
}

const P256: Curve = { name: 'P-256', hash: 'sha256', bytes: 32 };
const CURVES = new Map<string, Curve>([
  ['ecdsa-sha2-nistp256', P256],
  ['ecdsa-sha2-nistp384', { name: 'P-384', hash: 'sha384', bytes: 48 }],
  ['ecdsa-sha2-nistp521', { name: 'P-521', hash: 'sha512', bytes: 66 }],
  ['sk-ecdsa-sha2-nistp256@openssh.com', P256],
]);
const EDWARDS_TYPES = new Set(['ssh-ed25519', 'sk-ssh-ed25519@openssh.com']);
/** Not `ssh-rsa`, which as a signature's name means SHA-1. */
const RSA_HASHES = new Map([
  ['rsa-sha2-256', 'sha256'],
  ['rsa-sha2-512', 'sha512'],
]);
const LEAST_RSA_BITS = 2048;
const FLAGS_AND_COUNTER_BYTES = 5;

/** As `ssh-keygen -l` prints it. */
export function fingerprintOf(blob: Buffer): string {
  return `SHA256:${sha256(blob).toString('base64').replace(/=+$/, '')}`;
}

export function parseSshKey(blob: Buffer): SshKey {
  const reader = new WireReader(blob);
  const type = reader.text();
  const publicKey = importKey(numbersOf(type, reader));
  const application = type.startsWith('sk-') ? reader.field() : undefined;
  reader.end();
  if ((publicKey.asymmetricKeyDetails?.modulusLength ?? LEAST_RSA_BITS) < LEAST_RSA_BITS) {
    throw new Error(`an RSA key needs at least ${LEAST_RSA_BITS} bits`);
  }
  return { type, fingerprint: fingerprintOf(blob), publicKey, application };
}

/** Throws if the signature is malformed. */
export function isSignedBy(key: SshKey, message: Buffer, signature: Buffer): boolean {
  const reader = new WireReader(signature);
  const algorithm = reader.text();
  const value = reader.field();
  // A hardware key signs digests, with the state of the device between them.
  const signed = key.application
    ? Buffer.concat([sha256(key.application), reader.take(FLAGS_AND_COUNTER_BYTES), sha256(message)])
    : message;
  reader.end();

  if (key.type === 'ssh-rsa') {
    const hash = RSA_HASHES.get(algorithm);
    return hash !== undefined && verify(hash, signed, key.publicKey, value);
  }
  if (algorithm !== key.type) return false;
  const curve = CURVES.get(key.type);
  if (!curve) return verify(null, signed, key.publicKey, value);
  return verify(
    curve.hash,
    signed,
    { key: key.publicKey, dsaEncoding: 'ieee-p1363' },
    paddedPair(value, curve),
  );
}

function numbersOf(type: string, reader: WireReader): JsonWebKey {
  const encoded = (bytes: Buffer): string => bytes.toString('base64url');
  if (EDWARDS_TYPES.has(type)) return { kty: 'OKP', crv: 'Ed25519', x: encoded(reader.field()) };
  if (type === 'ssh-rsa') return { kty: 'RSA', e: encoded(reader.integer()), n: encoded(reader.integer()) };
  const curve = CURVES.get(type);
  if (!curve) throw new Error('the key must be Ed25519, ECDSA or RSA, and not a certificate');
  const [, point] = [reader.text(), reader.field()];
  const [x, y] = [point.subarray(1, 1 + curve.bytes), point.subarray(1 + curve.bytes)];
  return { kty: 'EC', crv: curve.name, x: encoded(x), y: encoded(y) };
}

function importKey(key: JsonWebKey): KeyObject {
  try {
    return createPublicKey({ key, format: 'jwk' });
  } catch {
    throw new Error('the key is damaged');
  }
}

function paddedPair(value: Buffer, { bytes }: Curve): Buffer {
  const reader = new WireReader(value);
  const pair = [reader.integer(), reader.integer()];
  reader.end();
  return Buffer.concat(pair.flatMap((integer) => [Buffer.alloc(bytes - integer.length), integer]));
}

function sha256(bytes: Buffer): Buffer {
  return createHash('sha256').update(bytes).digest();
}
