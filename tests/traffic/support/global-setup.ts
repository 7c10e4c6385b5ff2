import type { TestProject } from 'vitest/node';
import { installGitweir } from '../../../lab/gitweir.js';
import { startLab } from '../../../lab/lab.js';
import { logToStderr as log } from '../../../lab/log.js';
import { findGatewayCrds } from '../../../lab/traffic/gateway.js';
import { isInLabNetwork, whyNoLabNetwork } from '../../../lab/traffic/network.js';
import { startTraefik } from '../../../lab/traffic/traefik.js';

declare module 'vitest' {
  export interface ProvidedContext {
    whyNoNetwork?: string;
    whyNoGateway?: string;
  }
}

const STARTED_OUTSIDE = 'they need a network namespace: use npm test, or node --import tsx lab/test/main.ts';

/** One lab and one Traefik for all traffic tests. */
export default async function setUp(project: TestProject) {
  if (!isInLabNetwork()) {
    project.provide('whyNoNetwork', skipping('traffic', (await whyNoLabNetwork()) ?? STARTED_OUTSIDE));
    return undefined;
  }
  const { folder, whyNot } = findGatewayCrds();
  if (whyNot) project.provide('whyNoGateway', skipping('HTTPRoute', whyNot));

  const lab = await startLab({ podsListen: true });
  try {
    await installGitweir(lab.info);
    const traefik = await startTraefik(lab.info, { log, gatewayCrds: folder });
    project.provide('lab', lab.info);
    return async () => {
      await traefik.kill();
      await lab.stop();
    };
  } catch (error) {
    await lab.stop();
    throw error;
  }
}

function skipping(tests: string, reason: string) {
  if (process.env.CI === 'true') throw new Error(`the ${tests} tests may not be skipped in CI: ${reason}`);
  log(`skipping the ${tests} tests: ${reason}`);
  return reason;
}
