const SECRETS_PATH = /^\/api\/v1\/namespaces\/[^/]+\/secrets\b/;

/** The two ways in which the server quotes what it was sent: after a type mismatch, and as an invalid value. */
const QUOTED_INPUT = /(?<=, got ).*|(?<=Invalid value: )"[{[](?:[^"\\]|\\.)*"/g;

/** Errors end up in logs and in status, where a Secret's values must not. */
export function withoutSecretValues(message: string, path: string): string {
  return SECRETS_PATH.test(path) ? message.replace(QUOTED_INPUT, '(hidden)') : message;
}
