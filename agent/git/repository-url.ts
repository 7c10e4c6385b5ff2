import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CREDENTIAL_VARIABLES } from './credentials.js';

export interface SshLocation {
  kind: 'ssh';
  user: string;
  host: string;
  port: number;
  /** As the server gets it: relative to the user's home unless it starts with `/`. */
  path: string;
}

export type RepositoryLocation = { kind: 'http'; url: URL } | SshLocation | { kind: 'local'; path: string };

const SSH_URL = /^ssh:\/\/(?:([^@:/]+)@)?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(\/[^?#]+)$/i;
/** `user@host:path`. It has no port, so that group is always empty. */
const SCP_LIKE = /^(?:([^@:/]+)@)?([\w.-]+|\[[\da-f:.]+\])():(?!\/\/)(.+)$/i;

/** No refusal repeats the text, which may hold a secret. */
export function parseRepositoryUrl(text: string): RepositoryLocation {
  if (/^https?:/i.test(text)) return { kind: 'http', url: httpUrl(text) };
  if (/^(\/|\.\.?(\/|$))/.test(text)) return { kind: 'local', path: resolve(text) };
  if (/^file:/i.test(text)) return { kind: 'local', path: filePath(text) };
  if (/^(ssh:\/\/|(?!\w+:\/\/))[^@/:[]*:.*@/i.test(text)) {
    throw new Error('the repository URL must not hold a password; for SSH set GITWEIR_GIT_SSH_KEY_FILE');
  }
  return sshLocation(text);
}

/** The form that is safe to show, and that git's own paths are appended to. */
export function baseOf(url: URL): string {
  return url.origin + url.pathname.replace(/\/+$/, '');
}

function httpUrl(text: string): URL {
  // Before parsing: a password with a `/` in it would pass for a host, a port and a path.
  if (/^https?:[/\\]*([^/]*|[^/]*:.*)@/i.test(text)) {
    throw new Error(`the repository URL must not hold credentials; set ${CREDENTIAL_VARIABLES}`);
  }
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw notValid();
  if (/[?#]/.test(text)) throw new Error('the repository URL must not have a query or a fragment');
  return new URL(text);
}

function filePath(text: string): string {
  if (!/^file:\/\/(localhost)?\/[^?#]*$/i.test(text)) {
    throw new Error('a file URL must be file:///ABSOLUTE/PATH');
  }
  return fileURLToPath(text);
}

function sshLocation(text: string): SshLocation {
  const asUrl = SSH_URL.exec(text);
  const [, user = 'git', host, digits, written = ''] = asUrl ?? SCP_LIKE.exec(text) ?? [];
  if (host === undefined) {
    throw new Error(
      'the repository must be https://HOST/PATH, ssh://[USER@]HOST[:PORT]/PATH, USER@HOST:PATH, ' +
        'or a local path that starts with /, ./ or file://',
    );
  }
  const port = Number(digits || 22);
  const path = asUrl ? decoded(written).replace(/^\/~/, '~') : written;
  // The server would take a leading dash for an option.
  if (port < 1 || port > 65_535 || /^-|\p{Cc}/u.test(path)) throw notValid();
  return { kind: 'ssh', user, host: host.replace(/[[\]]/g, '').toLowerCase(), port, path };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw notValid();
  }
}

function notValid(): Error {
  return new Error('the repository URL is not a valid URL');
}
