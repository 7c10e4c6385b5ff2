import type { Match, PathMatch, ValueMatch } from '../../../schemas/types/release.js';

/** Kruise's way to ask for a cookie: a header of this name, whose value names a cookie set to `always`. */
export function isCookie({ name }: ValueMatch): boolean {
  return name === 'canary-by-cookie';
}

export function isEveryPath(path: PathMatch | undefined): boolean {
  return path === undefined || (path.type === 'PathPrefix' && path.value === '/');
}

/** For providers that know no cookies. The pattern is anchored, so it means the same to every engine. */
export function headersOf({ headers = [] }: Match): ValueMatch[] {
  return headers.map((header) =>
    isCookie(header)
      ? {
          name: 'cookie',
          type: 'RegularExpression',
          value: `^(.*; ?)?${literal(header.value)}=always(;.*)?$`,
        }
      : header,
  );
}

/** A pattern for just this text. Hex escapes pass where a controller allows few characters. */
export function literal(text: string): string {
  return text.replace(
    /[^\w\-\P{ASCII}]/gu,
    (mark) => `\\x${mark.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
}
