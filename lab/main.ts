import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startLab } from './lab.js';
import { logToStderr, messageOf } from './log.js';

async function runUntilInterrupted(): Promise<void> {
  const lab = await startLab();
  // `on`, not `once`: npm passes Ctrl-C on, so it arrives twice.
  const interrupted = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  const { dir, kubeconfig, programs } = lab.info;
  const infoFile = join(dir, 'lab.json');
  await writeFile(infoFile, JSON.stringify(lab.info, null, 2));
  console.log(`
The lab is up. In another terminal:

  export KUBECONFIG='${kubeconfig}'
  '${programs.kubectl}' get nodes

To run the cluster tests against it:

  GITWEIR_LAB_INFO='${infoFile}' npm test

Ctrl-C stops it and removes its files.`);
  await interrupted;
  await lab.stop();
}

try {
  await runUntilInterrupted();
} catch (error) {
  logToStderr(messageOf(error));
  process.exit(2);
}
