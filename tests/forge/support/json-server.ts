import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { listenOnLoopback, LOOPBACK } from '../../../lab/loopback.js';

export interface Received {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: unknown;
  /** Tells connections apart. */
  port: number;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
}

/** A handler that gives no reply takes charge of the response. What it throws is kept in `faults`. */
export async function startJsonServer(
  handle: (request: Received, response: ServerResponse) => Reply | undefined,
) {
  const requests: Received[] = [];
  const faults: string[] = [];
  const server = createServer(async (incoming, response) => {
    const { method, headers, socket } = incoming;
    const content = await text(incoming);
    const request = {
      method,
      headers,
      url: new URL(url + incoming.url),
      port: socket.remotePort,
      body: content === '' ? undefined : JSON.parse(content),
    };
    requests.push(request);
    try {
      const reply = handle(request, response);
      if (!reply) return;
      response.writeHead(reply.status ?? 200, { 'Content-Type': 'application/json', ...reply.headers });
      response.end(JSON.stringify(reply.body));
    } catch (error) {
      faults.push(`${method} ${incoming.url}: ${error.message}`);
      response.writeHead(500).end(JSON.stringify({ message: error.message }));
    }
  });
  const url = `http://${LOOPBACK}:${await listenOnLoopback(server)}`;
  async function stop() {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  }
  return { url, requests, faults, stop };
}
