import { parseSshKey, type SshKey } from './ssh-key.js';

export interface SshSigner {
  name: string;
  key: SshKey;
  /** False if the line keeps the key to other namespaces. */
  signsCommits: boolean;
  /** Milliseconds since the epoch. */
  validAfter: number;
  validBefore: number;
}

type Terms = Omit<SshSigner, 'name' | 'key'>;

const FIELDS = /(?:"[^"]*"|[^\s"])+|"/g;
const OPTIONS = /(?:"[^"]*"|[^,"])+/g;
const KEY_TYPE = /^(sk-)?(ssh|ecdsa)-/;
/** In authorized_keys and known_hosts, restrictions stand where allowed_signers has its principals. */
const RESTRICTION = /=|^@|(^|,)(cert-authority|restrict|verify-required|no-[a-z0-9-]+)(,|$)/i;

/** `type key [comment]`, or as in allowed_signers `principals [options] type key [comment]`. */
export function parseSshSigner(line: string): SshSigner {
  const fields = [...(line.match(FIELDS) ?? [])];
  // Each key starts with the length of its type's name, and so with three zero bytes.
  const start = fields.findIndex(
    (field, index) => KEY_TYPE.test(field) && fields[index + 1]?.startsWith('AAAA'),
  );
  if (start < 0 || start > 2) {
    throw new Error('expected an SSH public key, an allowed_signers line or an OpenPGP public key block');
  }
  const [principals = '', options = ''] = fields.slice(0, start);
  const [type, encoded = '', ...comment] = fields.slice(start);
  if (RESTRICTION.test(principals)) {
    throw new Error('options must follow a principal, as in allowed_signers');
  }
  const key = parseSshKey(Buffer.from(encoded, 'base64'));
  if (key.type !== type) throw new Error('the key is not of the type that the line names');
  const names = [unquoted(principals), comment.join(' ')];
  return {
    name: names.find((name) => name !== '' && name !== '*') ?? key.fingerprint,
    key,
    ...termsOf(options),
  };
}

function termsOf(options: string): Terms {
  const terms: Terms = { signsCommits: true, validAfter: -Infinity, validBefore: Infinity };
  const seen = new Set<string>();
  for (const option of options.match(OPTIONS) ?? []) {
    const [written = '', value = ''] = option.split(/=(.*)/).map(unquoted);
    const name = written.toLowerCase();
    if (seen.has(name)) throw new Error(`option ${name} is given twice`);
    seen.add(name);
    if (name === 'namespaces') terms.signsCommits = admitsGit(value.split(','));
    else if (name === 'valid-after') terms.validAfter = timeOf(value, name);
    else if (name === 'valid-before') terms.validBefore = timeOf(value, name);
    else throw unsupported(name);
  }
  return terms;
}

function unsupported(name: string): Error {
  const subject = /^[a-z-]{1,24}$/.test(name) ? `option ${name}` : 'an option';
  return new Error(`${subject} is not supported; only namespaces, valid-after and valid-before are`);
}

/** OpenSSH's pattern lists: `*` and `?` are wildcards, and a match after `!` overrules all others. */
function admitsGit(patterns: string[]): boolean {
  const matching = patterns.filter((pattern) => {
    const glob = pattern.replace(/^!/, '');
    return (
      /^[git*?]+$/.test(glob) &&
      new RegExp(`^${glob.replaceAll('?', '.').replace(/\*+/g, '.*')}$`).test('git')
    );
  });
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

/** As in ssh-keygen, a time without Z is local. */
function timeOf(text: string, option: string): number {
  const [, year, month, day, hour = '00', minute = '00', second = '00', zone] =
    /^(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?)?(Z?)$/.exec(text) ?? [];
  const time = Date.parse(`${[year, month, day].join('-')}T${hour}:${minute}:${second}${zone ?? ''}`);
  if (!year || Number.isNaN(time)) throw new Error(`${option} must be a time as YYYYMMDD[HHMM[SS]][Z]`);
  return time;
}

function unquoted(text: string): string {
  return text.replace(/^"(.*)"$/, '$1');
}
