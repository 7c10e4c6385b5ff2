import { readFileSync } from 'node:fs';
import { generateKeyPairSync } from 'node:crypto';
import { inspect } from 'node:util';
import { revokeKey } from 'openpgp';
import { describe, expect, it } from 'vitest';
import { parseCommit } from '../../../agent/git/objects/commit.js';
import { wireFields } from '../../../agent/git/signatures/ssh-wire.js';
import { checkSignature, readTrustedKeys } from '../../../agent/git/signatures/trusted-keys.js';
import { commitSigned, createOpenPgpKey, createSshKey, type SigningKey } from '../../support/signing.js';
import { setUpRemote } from './remote.js';

/**
 * Signed by git with ssh-keygen and gpg, each under its key's name. The messages are Latin-1 with CRLF, and
 * gpg-subkey was renewed after it signed.
 */
const samples: { keys: string; commits: Record<string, string> } = JSON.parse(
  readFileSync(new URL('signed-by-git.json', import.meta.url), 'utf8'),
);
const ID = '1'.repeat(40);
const UNSIGNED = `tree ${ID}\n\nChange\n`;
const LONG_AGO = new Date('2020-01-01');

async function verdictOn(commit: string, keys: string) {
  return checkSignature(parseCommit(ID, Buffer.from(commit, 'latin1')), await readTrustedKeys(keys, 'keys'));
}

const withSignature = (armoured: string) =>
  UNSIGNED.replace('\n\n', `\ngpgsig ${armoured.trim().replaceAll('\n', '\n ')}\n\n`);
const signedBy = async (key: SigningKey) => withSignature(await key.sign(Buffer.from(UNSIGNED)));
const refusal = (text: string) => ({ refusal: expect.stringContaining(text) });
const release = createSshKey('release');

describe('a commit', () => {
  it.each(Object.entries(samples.commits))(
    'signed by git with %s counts until it is altered',
    async (signer, commit) => {
      expect(await verdictOn(commit, samples.keys)).toEqual({ signer });
      expect(await verdictOn(`${commit}x`, samples.keys)).toEqual(refusal('does not match its signature'));
      const grafted = commit.replace('\nauthor', `\nparent ${ID}\nauthor`);
      expect(await verdictOn(grafted, samples.keys)).toEqual(refusal('does not match its signature'));
      expect(await verdictOn(commit, release.publicKey)).toEqual(refusal('is signed by an unknown key ('));
    },
  );

  it('keeps its signature on the way through git and the archive', async () => {
    const { repository, openArchive } = await setUpRemote();
    const id = await commitSigned(repository, release, { 'apps/a.yaml': '1' }, 'Größer');
    const keys = await readTrustedKeys(release.publicKey, 'keys');
    expect(await checkSignature(await openArchive().commit(id), keys)).toEqual({ signer: 'release' });
  });

  it('may be signed by a hardware key', async () => {
    const key = createSshKey('token', { hardware: true });
    expect(await verdictOn(await signedBy(key), key.publicKey)).toEqual({ signer: 'token' });
  });

  it('is refused with a signature that was made for a file', async () => {
    const key = createSshKey('files', { namespace: 'file' });
    expect(await verdictOn(await signedBy(key), key.publicKey)).toEqual(refusal('not made for git'));
  });

  const armour = (label: string) => `-----BEGIN ${label}-----\n\nU1NIU0lH\n-----END ${label}-----\n`;
  it.each([
    ['is not signed', UNSIGNED],
    ['cannot be read', withSignature(armour('SSH SIGNATURE'))],
    ['cannot be read', withSignature(armour('PGP SIGNATURE'))],
    ['neither SSH nor OpenPGP', withSignature(armour('SIGNED MESSAGE'))],
    ['more than one signature', withSignature(armour('SSH SIGNATURE').repeat(2))],
  ])('is refused with "%s"', async (reason, commit) => {
    expect(await verdictOn(commit, samples.keys)).toEqual(refusal(reason));
  });
});

describe('an allowed_signers line', () => {
  it.each([
    ['ci@example.com', { signer: 'ci@example.com' }],
    ['"release team" namespaces="file,g?t*"', { signer: 'release team' }],
    ['* valid-after="20200101",valid-before="299901011200Z"', { signer: 'release' }],
    ['ci namespaces="file"', refusal('is not trusted for git')],
    ['ci namespaces="*,!git"', refusal('is not trusted for git')],
    ['ci valid-before="20200101"', refusal('has expired')],
    ['ci valid-after="29990101"', refusal('is not valid yet')],
  ])('is honoured: %s', async (prefix, verdict) => {
    expect(await verdictOn(await signedBy(release), `${prefix} ${release.publicKey}`)).toEqual(verdict);
  });

  it('names a nameless key by its fingerprint', async () => {
    const key = createSshKey('');
    expect(await verdictOn(await signedBy(key), key.publicKey)).toEqual({
      signer: expect.stringMatching(/^SHA256:.{43}$/),
    });
  });
});

describe('an OpenPGP key', () => {
  it('is refused once it has expired, though it was valid when it signed', async () => {
    const key = await createOpenPgpKey('old', { date: LONG_AGO, lifetimeSeconds: 3600 });
    expect(await verdictOn(await signedBy(key), key.publicKey)).toEqual(refusal('has expired'));
  });

  it('is refused once it or its subkey is retired, even beside an older copy', async () => {
    const key = await createOpenPgpKey('retired', { date: LONG_AGO });
    const commit = await signedBy(key);
    expect(await verdictOn(commit, key.publicKey)).toEqual({ signer: 'retired' });
    // The mildest reason: by itself it leaves earlier signatures valid.
    const reasonForRevocation = { flag: 3 };
    const { publicKey } = await revokeKey({ key: key.privateKey, reasonForRevocation });
    expect(await verdictOn(commit, key.publicKey + publicKey)).toEqual(refusal('is revoked'));
    expect(await verdictOn(commit, publicKey + key.publicKey)).toEqual(refusal('is revoked'));
    const partly = key.privateKey.toPublic();
    partly.subkeys[0] = await partly.subkeys[0].revoke(
      key.privateKey.keyPacket as never,
      reasonForRevocation,
    );
    expect(await verdictOn(commit, key.publicKey + partly.armor())).toEqual(refusal('is revoked'));
  });
});

describe('a file of trusted keys', () => {
  const line = (type: string, ...fields: Uint8Array[]) =>
    `${type} ${wireFields(type, ...fields).toString('base64')}`;
  const block = '-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nAAAA\n';

  it('may have a byte order mark, CRLF, comments and indentation', async () => {
    const text = `\ufeff# Release keys\n\n${samples.keys}`.replaceAll('\n', '\r\n  ');
    expect(await verdictOn(samples.commits['gpg-rsa'], text)).toEqual({ signer: 'gpg-rsa' });
  });

  it('must hold a key', async () => {
    await expect(readTrustedKeys('# None yet\n', 'keys')).rejects.toThrow('keys: holds no key');
  });

  it.each([
    ['expected an SSH public key', 'hunter2'],
    ['option cert-authority is not supported', `ci cert-authority ${release.publicKey}`],
    ['options must follow a principal', `cert-authority ${release.publicKey}`],
    ['options must follow a principal', `from="10.0.0.1" ${release.publicKey}`],
    ['options must follow a principal', `@revoked * ${release.publicKey}`],
    ['valid-before must be a time', `ci valid-before="soon" ${release.publicKey}`],
    ['the key is cut short', release.publicKey.slice(0, 60)],
    ['the key is not of the type', release.publicKey.replace('ssh-ed25519', 'ssh-rsa')],
    ['the key must be Ed25519, ECDSA or RSA', line('ssh-dss')],
    ['an RSA key needs at least 2048 bits', line('ssh-rsa', Buffer.of(1, 0, 1), Buffer.alloc(128, 0x7f))],
    ['the OpenPGP block has no end', block],
    ['the OpenPGP block is damaged', `${block}-----END PGP PUBLIC KEY BLOCK-----`],
  ])('is refused with its line: %s', async (cause, entry) => {
    await expect(readTrustedKeys(release.publicKey + entry, 'keys')).rejects.toThrow(`keys:2: ${cause}`);
  });

  it('is refused with a private key, which is not repeated', async () => {
    const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
    const armoured = (await createOpenPgpKey('secret')).privateKey.armor();
    for (const text of [pem, armoured, armoured.replaceAll('PRIVATE', 'PUBLIC')]) {
      const shown = inspect(await readTrustedKeys(text, 'keys').catch((error) => error));
      expect(shown).toContain('keys:1: this is a private key');
      expect(shown).not.toContain(/^.{60,}$/m.exec(text)![0]);
    }
  });
});
