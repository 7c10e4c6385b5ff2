import { isIPv4, isIPv6 } from 'node:net';

export interface ListenAddress {
  /** An IPv6 address has no brackets here. */
  host: string;
  /** 0 asks for any free port. */
  port: number;
}

const HOST_NAME = /^(?![\d.]+$)[a-z\d]([a-z\d.-]*[a-z\d])?$/i;

/** The host is required, so that nobody opens every interface by leaving it out. */
export function parseListenAddress(text: string): ListenAddress {
  const [, bracketed, plain = '', digits] = /^(?:\[(.*)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  const isHost = bracketed === undefined ? isIPv4(plain) || HOST_NAME.test(plain) : isIPv6(bracketed);
  if (!isHost) {
    throw new Error(`"${text}" is not HOST:PORT, such as 127.0.0.1:8080, [::1]:8080 or 0.0.0.0:8080`);
  }
  const port = Number(digits);
  if (port > 65_535) throw new Error(`the port in "${text}" must be at most 65535`);
  return { host: bracketed ?? plain, port };
}

export function formatListenAddress({ host, port }: ListenAddress): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
