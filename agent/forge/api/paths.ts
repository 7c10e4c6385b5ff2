type Query = Record<string, string | number | boolean>;

/** A template tag that makes each value one path segment, slashes included. */
export function route(literals: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(literals, ...values.map((value) => segment(String(value))));
}

/** For routes that take a file's path or a branch's name with its slashes. */
export function segments(path: string): string {
  return path.split('/').map(segment).join('/');
}

export function query(parameters: Query): string {
  const pairs = Object.entries(parameters).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return `?${pairs.join('&')}`;
}

function segment(text: string): string {
  // No escape hides these from a URL parser, which would resolve them to another route.
  if (/^\.{0,2}$/.test(text)) throw new Error(`"${text}" cannot be part of a path on the forge`);
  return encodeURIComponent(text);
}
