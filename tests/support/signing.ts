import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { PrivateKey } from 'openpgp';
import type { FileChanges, WorkingCopy } from '../../lab/git-repository.js';

/** Signs as ssh-keygen or gpg would, since a machine may have neither. */
export interface SigningKey {
  /** Its entry in a file of trusted keys, with the line end. */
  publicKey: string;
  /** Resolves to the armoured signature. */
  sign: (payload: Uint8Array) => Promise<string>;
}

/** An Ed25519 key. `name` is its comment, and so the signer that the agent reports. */
export function createSshKey(name: string, { namespace = 'git', hardware = false } = {}): SigningKey {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const type = hardware ? 'sk-ssh-ed25519@openssh.com' : 'ssh-ed25519';
  const point = publicKey.export({ type: 'spki', format: 'der' }).subarray(-32);
  const blob = hardware ? fields(type, point, 'ssh:') : fields(type, point);
  const deviceState = Buffer.from(hardware ? [1, 0, 0, 0, 7] : []);
  return {
    publicKey: `${type} ${blob.toString('base64')} ${name}\n`,
    async sign(payload) {
      const terms = fields(namespace, '', 'sha512');
      const message = Buffer.concat([Buffer.from('SSHSIG'), terms, fields(digest('sha512', payload))]);
      const signed = hardware
        ? Buffer.concat([digest('sha256', 'ssh:'), deviceState, digest('sha256', message)])
        : message;
      const signature = Buffer.concat([fields(type, sign(null, signed, privateKey)), deviceState]);
      const whole = Buffer.concat([Buffer.from('SSHSIG\0\0\0\x01'), fields(blob), terms, fields(signature)]);
      const lines = whole.toString('base64').replace(/.{1,70}/g, '$&\n');
      return `-----BEGIN SSH SIGNATURE-----\n${lines}-----END SSH SIGNATURE-----\n`;
    },
  };
}

/** A key that signs with a subkey. It is made, and it signs, at `date`. */
export async function createOpenPgpKey(
  name: string,
  { date = new Date(), lifetimeSeconds = 0 } = {},
): Promise<SigningKey & { privateKey: PrivateKey }> {
  const openpgp = await import('openpgp');
  const { privateKey, publicKey } = await openpgp.generateKey({
    userIDs: [{ name }],
    subkeys: [{ sign: true }],
    keyExpirationTime: lifetimeSeconds,
    format: 'object',
    date,
  });
  return {
    privateKey,
    publicKey: publicKey.armor(),
    async sign(payload) {
      const message = await openpgp.createMessage({ binary: payload });
      return openpgp.sign({ message, signingKeys: privateKey, detached: true, date });
    },
  };
}

/** Replaces the checked-out commit by a signed one, and resolves to its id. Pushes nothing. */
export async function signHead({ git, workDir }: WorkingCopy, key: SigningKey): Promise<string> {
  const payload = `${await git('cat-file', 'commit', 'HEAD')}\n`;
  const header = `gpgsig ${(await key.sign(Buffer.from(payload))).trimEnd().replaceAll('\n', '\n ')}`;
  const file = join(workDir, '.git', 'SIGNED_COMMIT');
  await writeFile(file, payload.replace('\n\n', `\n${header}\n\n`));
  const id = await git('hash-object', '-t', 'commit', '-w', file);
  await git('update-ref', 'HEAD', id);
  await rm(file);
  return id;
}

/** Like `checkout.commit`, but signed. No unsigned commit ever reaches the remote. */
export async function commitSigned(
  checkout: WorkingCopy,
  key: SigningKey,
  files: FileChanges,
  message: string,
): Promise<string> {
  for (const [path, content] of Object.entries(files)) {
    const file = join(checkout.workDir, path);
    await rm(file, { recursive: true, force: true });
    if (content === null) continue;
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content);
  }
  await checkout.git('add', '--all');
  await checkout.git('commit', '--quiet', '--allow-empty', '--message', message);
  const id = await signHead(checkout, key);
  await checkout.git('push', '--quiet', 'origin', 'HEAD:refs/heads/main');
  return id;
}

function fields(...values: (string | Uint8Array)[]) {
  return Buffer.concat(
    values.flatMap((value) => {
      const length = Buffer.alloc(4);
      length.writeUInt32BE(Buffer.byteLength(value));
      return [length, Buffer.from(value)];
    }),
  );
}

function digest(hash: string, bytes: string | Uint8Array) {
  return createHash(hash).update(bytes).digest();
}
