import { connect } from './api/connection.js';
import { configure } from './control-plane/configuration.js';
import { ControlPlane } from './control-plane/control-plane.js';
import { PretendedKubelet } from './kubelet/kubelet.js';
import { DEFAULT_NODES, type LabNode } from './kubelet/nodes.js';
import { PodServers } from './kubelet/pod-servers.js';
import { LAB_PROGRAMS, type LabInfo } from './lab-info.js';
import { logToStderr, type Log } from './log.js';
import { providePrograms } from './programs/provide.js';
import { createScratchDirectory } from './scratch-directory.js';
import { authorizeUsers } from './users.js';

export { ApiError } from './api/connection.js';
export type { Write } from './audit.js';
export { connectLab, type LabClient } from './client.js';
export type { LabInfo, LabNode };

export interface LabOptions {
  /** Default: standard error. */
  log?: Log;
  nodes?: LabNode[];
  /** Pods answer HTTP on their addresses. Refused outside the lab's network namespace. */
  podsListen?: boolean;
}

export interface Lab {
  info: LabInfo;
  /** Kills the API server, and resolves once a new one is ready at the same address. */
  restartApiServer: () => Promise<void>;
  stop: () => Promise<void>;
}

export async function startLab(options: LabOptions = {}): Promise<Lab> {
  const { log = logToStderr, nodes = DEFAULT_NODES, podsListen = false } = options;
  const podServers = podsListen ? new PodServers() : undefined;
  const programs = await providePrograms(LAB_PROGRAMS, { log });
  const scratch = await createScratchDirectory('gitweir-lab');
  const configuration = await configure(scratch.path);
  const { admin, system, files } = configuration;
  const api = connect(system);
  const controlPlane = new ControlPlane(programs, configuration, log);
  const kubelet = new PretendedKubelet(api, log, podServers);

  async function stop(): Promise<void> {
    kubelet.stop();
    await controlPlane.stop();
    await scratch.remove();
  }

  try {
    await controlPlane.start();
    await authorizeUsers(api);
    await kubelet.start(nodes);
  } catch (error) {
    await stop();
    throw error;
  }
  log(`ready at ${admin.server} with ${nodes.length} nodes; logs are in ${scratch.path}`);

  return {
    info: {
      ...admin,
      dir: scratch.path,
      kubeconfig: files.adminKubeconfig,
      auditLog: files.auditLog,
      programs,
    },
    restartApiServer: () => controlPlane.restartApiServer(),
    stop,
  };
}
