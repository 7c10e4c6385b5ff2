import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Resolves to the port that the system chose. */
export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, LOOPBACK), 'listening');
  return (server.address() as AddressInfo).port;
}

/** One distinct port per name, for programs that cannot pick their own. */
export async function freePorts<Name extends string>(...names: Name[]): Promise<Record<Name, number>> {
  const holders = names.map((name) => ({ name, server: createServer() }));
  const ports = await Promise.all(
    holders.map(async ({ name, server }) => [name, await listenOnLoopback(server)]),
  );
  await Promise.all(holders.map(({ server }) => once(server.close(), 'close')));
  return Object.fromEntries(ports) as Record<Name, number>;
}
