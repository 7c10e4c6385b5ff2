import { connect, type Connection } from './api/connection.js';
import { watch, type EventType, type Watched } from './api/watch.js';
import { readWrites, type Write } from './audit.js';
import { runCommand, type CommandResult } from './command.js';
import type { LabInfo } from './lab-info.js';
import { createUser, type User } from './users.js';

export interface LabClient {
  request: Connection['request'];
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller knows what the path holds
  watch: <T extends Watched>(
    path: string,
    onEvent: (type: EventType, object: T) => void,
  ) => Promise<() => void>;
  kubectl: (args: string[], stdin?: string) => Promise<CommandResult>;
  /** A new cluster admin at every call. `name` must be a DNS label. */
  createUser: (name: string) => Promise<User>;
  writesBy: (username: string) => Promise<Write[]>;
}

/** Acts as the admin. Needs no closing, apart from its watches. */
export function connectLab(info: LabInfo): LabClient {
  const connection = connect(info);
  // With the lab as its home, kubectl neither reads the user's preferences nor writes to their cache.
  const env = { PATH: process.env.PATH, HOME: info.dir, KUBECONFIG: info.kubeconfig };
  return {
    request: connection.request,
    watch: (path, onEvent) => watch(connection, path, onEvent),
    kubectl: (args, stdin) => runCommand(info.programs.kubectl, args, { env, stdin }),
    createUser: (name) => createUser(connection, info, name),
    writesBy: (username) => readWrites(info.auditLog, username),
  };
}
