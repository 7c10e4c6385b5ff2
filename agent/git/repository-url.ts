import { CREDENTIAL_VARIABLES } from './credentials.js';

/** No refusal repeats the text, which may hold a secret. */
export function parseRepositoryUrl(text: string): URL {
  if (!/^https?:\/\//i.test(text)) {
    throw new Error(
      'the repository URL must start with https:// or http://; SSH and local paths are not supported, ' +
        'so use the HTTPS clone URL, and GITWEIR_GIT_TOKEN if the repository is private',
    );
  }
  // Before parsing: a password with a `/` in it would pass for a host, a port and a path.
  if (/^https?:[/\\]+([^/]*|[^/]*:.*)@/i.test(text)) {
    throw new Error(`the repository URL must not hold credentials; set ${CREDENTIAL_VARIABLES}`);
  }
  if (!URL.canParse(text)) throw new Error('the repository URL is not a valid URL');
  if (/[?#]/.test(text)) throw new Error('the repository URL must not have a query or a fragment');
  return new URL(text);
}

/** The form that is safe to show, and that git's own paths are appended to. */
export function baseOf(url: URL): string {
  return url.origin + url.pathname.replace(/\/+$/, '');
}
