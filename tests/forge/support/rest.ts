import { createHash } from 'node:crypto';
import type { Received, Reply } from './json-server.js';
import { PAGE_SIZE } from './stage.js';

/** Matches `GET /pulls/{number}` and gives the parameters. Only those named in `multiSegment` may hold slashes. */
export function matchRoute(route: string, method: string, path: string, multiSegment: string[] = []) {
  const pattern = route.replace(
    /\{(\w+)\}/g,
    (_, name) => `(?<${name}>${multiSegment.includes(name) ? '.+' : '[^/]+'})`,
  );
  const match = new RegExp(`^${pattern}$`).exec(`${method} ${path}`);
  return (
    match &&
    Object.fromEntries(
      Object.entries(match.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]),
    )
  );
}

export function refusal(status: number, message: string): Reply {
  return { status, body: { message } };
}

/** Cuts a list into pages, as both forges do. */
export function paged({ url }: Received, reply: Reply): Reply {
  if (!Array.isArray(reply.body)) return reply;
  const size = Math.min(Number(url.searchParams.get('per_page') ?? PAGE_SIZE), PAGE_SIZE);
  const page = Number(url.searchParams.get('page') ?? 1);
  const link = (number, rel) => {
    const target = new URL(url);
    target.searchParams.set('page', number);
    return `<${target}>; rel="${rel}"`;
  };
  const links = [
    page > 1 && link(page - 1, 'prev'),
    page * size < reply.body.length && link(page + 1, 'next'),
  ].filter(Boolean);
  return {
    body: reply.body.slice((page - 1) * size, page * size),
    headers: links.length > 0 ? { Link: links.join(', ') } : {},
  };
}

/** Gives a read an ETag, and answers 304 to a request that names it. */
export function conditional({ method, headers }: Received, reply: Reply): Reply {
  if (method !== 'GET' || (reply.status ?? 200) !== 200) return reply;
  const ETag = `W/"${createHash('sha1').update(JSON.stringify(reply.body)).digest('hex')}"`;
  const tagged = { ...reply.headers, ETag };
  return headers['if-none-match'] === ETag ? { status: 304, headers: tagged } : { ...reply, headers: tagged };
}
