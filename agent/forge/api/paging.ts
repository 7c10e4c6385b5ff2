import type { RawAnswer } from './rate-limit.js';

/** Where a list goes on after `page`, given how many of its items have come so far. Never another origin. */
export function nextPage(page: URL, headers: Headers, received: number): URL | undefined {
  const next = new URL(page);
  const links = headers.get('link');
  if (links === null) {
    // Some of Gitea's lists give only their length.
    if (received >= (Number(headers.get('x-total-count')) || 0)) return undefined;
    next.searchParams.set('page', String(Number(page.searchParams.get('page') ?? 1) + 1));
    return next;
  }
  const target = /<([^>]*)>[^<]*;\s*rel="?next\b/.exec(links)?.[1];
  if (target === undefined) return undefined;
  // Only the query is taken. A forge reached by an inner address links to its public one, where no token may go.
  next.search = /\?[^#]*/.exec(target)?.[0] ?? '';
  return next;
}

/** Such a page keeps its ETag when the list grows behind it, so a remembered copy would hide the rest. */
export function isFullLastPage(page: URL, { headers, text }: RawAnswer): boolean {
  const size = page.searchParams.get('per_page') ?? page.searchParams.get('limit');
  if (size === null || !text.startsWith('[') || nextPage(page, headers, Infinity)) return false;
  return (JSON.parse(text) as unknown[]).length >= Number(size);
}
