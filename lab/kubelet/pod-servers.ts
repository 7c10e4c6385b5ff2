import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server } from 'node:http';
import { requireLabNetwork } from '../traffic/network.js';
import { areContainersReady, isDown, type Container, type Pod } from './pod-status.js';

/** What a pod answers to any request. */
export interface PodAnswer {
  pod: string;
  namespace?: string;
  /** Of the container that declares the port. */
  image: string;
  labels: Record<string, string>;
  port: number;
  /** With the query. */
  path: string;
  headers: IncomingHttpHeaders;
}

interface Listener {
  pod: Pod;
  servers: Server[];
  listening: Promise<unknown>;
}

/** Stands in for the pods' containers: an HTTP server on each TCP port that one declares. */
export class PodServers {
  readonly #listeners = new Map<string, Listener>();

  constructor() {
    requireLabNetwork('Pod listeners');
  }

  /** A pod listens from when its containers are first ready, and goes on if they turn unready. */
  async update(pod: Pod, ip: string): Promise<void> {
    const { uid } = pod.metadata;
    const known = this.#listeners.get(uid);
    if (isDown(pod)) this.close(uid);
    else if (known) known.pod = pod;
    else if (areContainersReady(pod)) this.#listeners.set(uid, listen(pod, ip));
    await this.#listeners.get(uid)?.listening;
  }

  /** Cuts open connections too, as the end of a process does. */
  close(uid: string): void {
    for (const server of this.#listeners.get(uid)?.servers ?? []) server.close().closeAllConnections();
    this.#listeners.delete(uid);
  }
}

/** An image with `failing` in its name is ready, and answers 500. `/metrics` counts the answers; like a client library, it has no series for errors before the first. */
function listen(pod: Pod, ip: string): Listener {
  const answered = { 200: 0, 500: 0 };
  const servers = [...new Set(pod.spec.containers.flatMap(tcpPorts))].map((port) =>
    // With no timeouts, a pod never closes an idle connection just as the proxy reuses it.
    createServer({ keepAliveTimeout: 0, headersTimeout: 0, requestTimeout: 0 }, (request, response) => {
      if (request.url === '/metrics') {
        const lines = Object.entries(answered)
          .filter(([code, count]) => code === '200' || count > 0)
          .map(([code, count]) => `http_requests_total{code="${code}"} ${count}\n`);
        response.setHeader('Content-Type', 'text/plain; version=0.0.4').end(lines.join(''));
        return;
      }
      const answer: PodAnswer = {
        ...identify(listener.pod, port),
        path: request.url ?? '',
        headers: request.headers,
      };
      const code = answer.image.includes('failing') ? 500 : 200;
      answered[code] += 1;
      response.statusCode = code;
      response.setHeader('Content-Type', 'application/json').end(JSON.stringify(answer));
    }).listen(port, ip),
  );
  const listener = {
    pod,
    servers,
    listening: Promise.all(servers.map((server) => once(server, 'listening'))),
  };
  return listener;
}

function identify({ metadata, spec }: Pod, port: number): Omit<PodAnswer, 'path' | 'headers'> {
  const { name, namespace, labels = {} } = metadata;
  const image = spec.containers.find((container) => tcpPorts(container).includes(port))?.image ?? '';
  return { pod: name, namespace, image, labels, port };
}

function tcpPorts({ ports = [] }: Container): number[] {
  return ports.filter(({ protocol }) => protocol === 'TCP').map(({ containerPort }) => containerPort);
}
