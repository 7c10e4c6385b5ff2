import http from 'node:http';
import https from 'node:https';
import { connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { listenOnLoopback, LOOPBACK } from '../../../lab/loopback.js';

/** Serves for the current test, and resolves to the origin. */
export async function serve(handle: http.RequestListener, tls?: https.ServerOptions) {
  const server = tls ? https.createServer(tls, handle) : http.createServer(handle);
  onTestFinished(() => server.close().closeAllConnections());
  return `${tls ? 'https' : 'http'}://${LOOPBACK}:${await listenOnLoopback(server)}`;
}

/** A TCP proxy in front of `target`, for the current test, that can fail as networks do. */
export async function startProxy(target: string) {
  const links = new Set<{ client: Socket; upstream: Socket; stalled: boolean }>();
  let accepted = 0;
  let down = false;
  let fault: { bytesLeft: number; kind: 'cut' | 'stall' } | undefined;

  const server = createServer((client) => {
    accepted++;
    if (down) return void client.destroy();
    const upstream = connect(Number(new URL(target).port), LOOPBACK);
    const link = { client, upstream, stalled: false };
    links.add(link);
    client.on('data', (chunk) => link.stalled || upstream.write(chunk));
    upstream.on('data', (chunk) => {
      if (link.stalled) return;
      if (!fault || (fault.bytesLeft -= chunk.length) > 0) return void client.write(chunk);
      link.stalled = true;
      client.write(chunk.subarray(0, chunk.length + fault.bytesLeft));
      if (fault.kind === 'cut') client.end();
      fault = undefined;
    });
    upstream.on('error', () => {}).on('close', () => link.stalled || client.end());
    client.on('error', () => {}).on('close', () => links.delete(link) && upstream.destroy());
  });
  const url = new URL(target);
  url.port = String(await listenOnLoopback(server));
  const cut = () => links.forEach(({ client }) => client.destroy());
  onTestFinished(() => {
    server.close();
    cut();
  });

  return {
    url: url.href.replace(/\/$/, ''),
    accepted: () => accepted,
    open: () => links.size,
    cut,
    /** Open connections stay open and carry nothing more. New ones work. */
    stall: () => links.forEach((link) => (link.stalled = true)),
    failAfter: (bytesLeft: number, kind: 'cut' | 'stall') => (fault = { bytesLeft, kind }),
    goDown() {
      down = true;
      cut();
    },
    comeBack: () => (down = false),
  };
}
