import { setMaxListeners } from 'node:events';
import { createSecureContext, type SecureContext } from 'node:tls';
import { Agent, type Dispatcher, Pool, ProxyAgent } from 'undici';
import type { Proxy, ProxyChoice } from './proxy.js';

/** How git and the forge are reached over HTTP. */
export interface NetworkSettings {
  /** PEM certificates to trust in place of Node's own. */
  ca?: string | string[];
  proxyFor?: ProxyChoice;
}

const CONNECT_MS = 30_000;
const IDLE_CONNECTION_MS = 30_000;
const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/;

/** Kept-alive connections, direct or through a proxy. Deadlines for requests are the caller's. */
export class ConnectionPool {
  readonly #settings: NetworkSettings;
  readonly #dispatchers = new Map<Proxy | undefined, Dispatcher>();
  /** Reaches the sockets that are still connecting, which a dispatcher does not. */
  #sockets = new AbortController();
  /** Made once, since it parses every certificate. */
  #secureContext?: SecureContext;

  constructor(settings: NetworkSettings = {}) {
    this.#settings = settings;
  }

  dispatcherFor(target: URL): Dispatcher {
    const proxy = this.#settings.proxyFor?.(target);
    const dispatcher = this.#dispatchers.get(proxy) ?? this.#create(proxy);
    this.#dispatchers.set(proxy, dispatcher);
    return dispatcher;
  }

  /** Fails the requests under way. Later ones connect anew. */
  disconnect(): void {
    for (const dispatcher of this.#dispatchers.values()) void dispatcher.destroy();
    this.#dispatchers.clear();
    this.#sockets.abort();
    this.#sockets = new AbortController();
  }

  /** Why a request to `target` failed, and what to do about it. */
  explain(error: unknown, target: URL): string {
    const { message, code = 'unknown cause' } = rootOf(error);
    const proxy = this.#settings.proxyFor?.(target);
    const way = proxy ? ` (through the proxy ${proxy.origin})` : '';
    const refusal = proxy && /^Proxy .*\((\d{3})\)/.exec(message)?.[1];
    if (refusal === '407') return `407${way}; check the user and password in the proxy's variable`;
    if (refusal) return `${refusal}${way}; allow ${target.host} there, or list it in NO_PROXY`;
    const advice = UNTRUSTED.test(code)
      ? '; name the certificate authority in --ca-file or NODE_EXTRA_CA_CERTS'
      : '';
    return `${message || code}${way}${advice}`;
  }

  #create(proxy: Proxy | undefined): Dispatcher {
    const { ca } = this.#settings;
    if (ca) this.#secureContext ??= createSecureContext({ ca });
    const { signal } = this.#sockets;
    setMaxListeners(0, signal);
    const connect = { secureContext: this.#secureContext, timeout: CONNECT_MS, signal };
    const timeouts = { keepAliveTimeout: IDLE_CONNECTION_MS, headersTimeout: 0, bodyTimeout: 0 };
    if (!proxy) return new Agent({ ...timeouts, connect });
    return new ProxyAgent({
      ...timeouts,
      uri: proxy.origin,
      token: proxy.authorization,
      requestTls: connect,
      proxyTls: connect,
      // Many proxies open tunnels only to port 443, so plain HTTP is handed over as it is.
      proxyTunnel: false,
      // A request that gives up leaves its CONNECT behind.
      clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: CONNECT_MS }),
    });
  }
}

/** fetch says only "fetch failed", and keeps the reason in `cause`. */
function rootOf(error: unknown): NodeJS.ErrnoException {
  const { cause } = error as Error;
  return cause instanceof Error ? rootOf(cause) : (error as NodeJS.ErrnoException);
}
