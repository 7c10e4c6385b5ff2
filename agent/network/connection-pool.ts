import { Socket } from 'node:net';
import { createSecureContext, type SecureContext } from 'node:tls';
import { Agent, buildConnector, type Dispatcher, Pool, ProxyAgent } from 'undici';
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
  /** A dispatcher does not end those that are still connecting. A signal would, but Node 20 leaks its listeners. */
  readonly #sockets = new Set<Socket>();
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
    for (const socket of this.#sockets) socket.destroy(new Error('disconnected'));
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
    const tls = { secureContext: this.#secureContext, timeout: CONNECT_MS };
    const timeouts = { keepAliveTimeout: IDLE_CONNECTION_MS, headersTimeout: 0, bodyTimeout: 0 };
    if (!proxy) return new Agent({ ...timeouts, connect: this.#tracking(buildConnector(tls)) });
    const pool = (origin: string | URL, options: Pool.Options): Pool =>
      new Pool(origin, { ...options, connect: this.#tracking(options.connect as buildConnector.connector) });
    return new ProxyAgent({
      ...timeouts,
      uri: proxy.origin,
      token: proxy.authorization,
      requestTls: tls,
      proxyTls: tls,
      // Many proxies open tunnels only to port 443, so plain HTTP is handed over as it is.
      proxyTunnel: false,
      factory: pool,
      // A request that gives up leaves its CONNECT behind.
      clientFactory: (origin, options) => pool(origin, { ...options, headersTimeout: CONNECT_MS }),
    });
  }

  /** The library's connectors return their socket, although the types do not say so. */
  #tracking(connect: (...args: Parameters<buildConnector.connector>) => unknown): buildConnector.connector {
    return (...args) => {
      const socket = connect(...args);
      if (socket instanceof Socket)
        this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
    };
  }
}

/** fetch says only "fetch failed", and keeps the reason in `cause`. */
function rootOf(error: unknown): NodeJS.ErrnoException {
  const { cause } = error as Error;
  return cause instanceof Error ? rootOf(cause) : (error as NodeJS.ErrnoException);
}
