import { createHmac } from 'node:crypto';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { fingerprintOf } from '../signatures/ssh-key.js';

export interface Host {
  host: string;
  port: number;
}

interface Entry {
  marker?: string;
  names: string;
  type: string;
  key: Buffer;
}

/** By key type, the preferred first. An RSA key never signs with SHA-1 here. */
const ALGORITHMS: Record<string, ServerHostKeyAlgorithm[]> = {
  'ssh-ed25519': ['ssh-ed25519'],
  'ecdsa-sha2-nistp256': ['ecdsa-sha2-nistp256'],
  'ecdsa-sha2-nistp384': ['ecdsa-sha2-nistp384'],
  'ecdsa-sha2-nistp521': ['ecdsa-sha2-nistp521'],
  'ssh-rsa': ['rsa-sha2-512', 'rsa-sha2-256'],
};

/** What a file in OpenSSH's known_hosts format says of one host. */
export class KnownHost {
  readonly #name: string;
  readonly #scan: string;
  readonly #entries: Entry[];
  readonly #revoked: Entry[];

  constructor(text: string, { host, port }: Host) {
    const name = port === 22 ? host : `[${host}]:${port}`;
    const entries = text.split('\n').flatMap(entryIn);
    this.#name = name;
    this.#scan = `ssh-keyscan ${port === 22 ? '' : `-p ${port} `}${host}`;
    this.#entries = entries.filter(({ names }) => matches(names, name));
    // Whatever host the line names: a key that leaked is good for none.
    this.#revoked = entries.filter(({ marker }) => marker === '@revoked');
  }

  /** Asking only for these makes a host with several keys show one that is known. Throws if there is none. */
  algorithms(): ServerHostKeyAlgorithm[] {
    const types = new Set(this.#trusted().map(({ type }) => type));
    const algorithms = Object.entries(ALGORITHMS).flatMap(([type, names]) => (types.has(type) ? names : []));
    if (algorithms.length > 0) return algorithms;
    throw new Error(`--known-hosts has ${this.#lack()} for ${this.#name}; ${this.advice()}`);
  }

  objectionTo(key: Buffer): string | undefined {
    if (this.#trusted().some((entry) => entry.key.equals(key))) return undefined;
    const shown = `${this.#name} showed the host key ${fingerprintOf(key)}`;
    if (this.#isRevoked(key)) return `${shown}, which --known-hosts marks as revoked`;
    return `${shown}, which is not in --known-hosts; this may be an impostor. If the key was replaced, ${this.advice()}`;
  }

  advice(): string {
    return `add the lines from "${this.#scan}", once you have checked their fingerprints with the host's owner`;
  }

  #trusted(): Entry[] {
    return this.#entries.filter(({ marker, key }) => marker === undefined && !this.#isRevoked(key));
  }

  #isRevoked(key: Buffer): boolean {
    return this.#revoked.some((entry) => entry.key.equals(key));
  }

  #lack(): string {
    if (this.#entries.some(({ marker }) => marker === '@cert-authority')) {
      return 'only a certificate authority, which is not supported,';
    }
    return this.#entries.some(({ marker, key }) => !marker && this.#isRevoked(key))
      ? 'only revoked keys'
      : 'no Ed25519, ECDSA or RSA key';
  }
}

function entryIn(line: string): Entry[] {
  const fields = line.trim().split(/\s+/);
  const marker = fields[0]?.startsWith('@') ? fields.shift() : undefined;
  const [names = '', type = '', encoded] = fields;
  if (names.startsWith('#') || encoded === undefined) return [];
  return [{ marker, names, type, key: Buffer.from(encoded, 'base64') }];
}

/** One hashed name, or a list in which `*` and `?` are wildcards and a match after `!` overrules all others. */
function matches(names: string, name: string): boolean {
  const [, salt, hash] = /^\|1\|([^|]+)\|([^|]+)$/.exec(names) ?? [];
  if (salt) return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  const matching = names.split(',').filter((pattern) => {
    const literal = pattern.replace(/^!/, '').replace(/[^\w*?]/g, '\\$&');
    return new RegExp(`^${literal.replaceAll('?', '.').replace(/\*+/g, '.*')}$`, 'i').test(name);
  });
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}
