import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A second address for a local server, which can be cut off. */
export async function startRelay(target) {
  const { hostname, port } = new URL(target);
  const sockets = new Set();
  let isCut = false;
  const server = createServer((client) => {
    if (isCut) return client.destroy();
    const upstream = connect(Number(port), hostname);
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      socket
        .on('error', () => undefined)
        .on('close', () => [client, upstream].forEach((end) => end.destroy()));
    }
    return client.pipe(upstream).pipe(client);
  }).listen(0, hostname);
  await once(server, 'listening');

  function cut() {
    isCut = true;
    for (const socket of sockets) socket.destroy();
    sockets.clear();
  }
  return {
    url: `http://${hostname}:${server.address().port}`,
    cut,
    mend: () => (isCut = false),
    stop() {
      cut();
      server.close();
    },
  };
}
