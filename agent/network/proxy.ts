import { BlockList, isIP } from 'node:net';

export interface Proxy {
  /** Without the credentials, so it may be shown. */
  origin: string;
  /** The value of the Proxy-Authorization header. */
  authorization?: string;
}

export type ProxyChoice = (target: URL) => Proxy | undefined;

const LOOPBACK = ['localhost', '127.0.0.0/8', '::1'];

/** Throws if a variable names no usable proxy. As in curl and git, the lower-case name wins. */
export function proxiesIn(env: NodeJS.ProcessEnv): ProxyChoice {
  const secure = proxyIn(env, 'https_proxy');
  const plain = proxyIn(env, 'http_proxy');
  const listed = (env.no_proxy || env.NO_PROXY || '').toLowerCase().split(/[\s,]+/);
  const exemptions = [...LOOPBACK, ...listed.filter(Boolean)];
  return (target) => {
    const proxy = target.protocol === 'https:' ? secure : plain;
    return proxy && !exemptions.some((entry) => covers(entry, target)) ? proxy : undefined;
  };
}

/** No refusal repeats the text, which may hold a password. */
function proxyIn(env: NodeJS.ProcessEnv, name: string): Proxy | undefined {
  const variable = env[name] ? name : name.toUpperCase();
  const given = env[variable]?.trim();
  if (!given) return undefined;
  const text = given.includes('://') ? given : `http://${given}`;
  // A password with a bare `/`, `?` or `#` in it would pass for a port and a path.
  if (!/^https?:\/\/[^/?#\\]+\/?$/i.test(text) || !URL.canParse(text)) {
    throw new Error(
      `${variable} must be http://[USER:PASSWORD@]HOST[:PORT], or the same with https://; ` +
        'percent-encode any special character in the password',
    );
  }
  const { origin, username, password } = new URL(text);
  if (!username && !password) return { origin };
  return { origin, authorization: `Basic ${btoa(percentDecoded(`${username}:${password}`))}` };
}

/** To bytes. A `%` that starts no escape stands for itself. */
function percentDecoded(text: string): string {
  return text.replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** An entry is `*`, a domain, an address or a CIDR range, and may end in a port. Names are not resolved. */
function covers(entry: string, target: URL): boolean {
  const [, name = entry, port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (port !== undefined && port !== portOf(target)) return false;
  if (name === '*') return true;
  const host = target.hostname.replace(/^\[|[\].]$/g, '');
  if (isIP(host)) return inRange(host, name);
  return `.${host}`.endsWith(`.${name.replace(/^\*?\.|\.$/g, '')}`);
}

function portOf({ port, protocol }: URL): string {
  return port || (protocol === 'https:' ? '443' : '80');
}

function inRange(address: string, range: string): boolean {
  const [, start = '', prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const allBits = isIP(start) === 4 ? 32 : 128;
  const bits = Number(prefix ?? allBits);
  if (!isIP(start) || bits > allBits) return false;
  const list = new BlockList();
  list.addSubnet(start, bits, familyOf(start));
  return list.check(address, familyOf(address));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 4 ? 'ipv4' : 'ipv6';
}
