import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startGitServer } from '../git-server.js';
import { GITWEIR, installGitweir, startAgent } from '../gitweir.js';
import { type LabInfo, startLab } from '../lab.js';
import { logToStderr, messageOf } from '../log.js';
import { tellStory } from './story.js';

async function demo(keep: boolean): Promise<void> {
  const cleanups: (() => Promise<unknown>)[] = [];
  try {
    const lab = await startLab();
    cleanups.push(lab.stop);
    const gitServer = await startGitServer();
    cleanups.push(gitServer.stop);
    const repository = await gitServer.createRepository('shop');
    logToStderr('running gitweir install');
    await installGitweir(lab.info);

    await repository.commit({}, 'Start the repository');
    const logFile = join(lab.info.dir, 'gitweir.log');
    logToStderr(`running gitweir run --repo ${repository.url} --interval 1s`);
    const agent = startAgent(['--repo', repository.url, '--interval', '1s'], {
      kubeconfig: lab.info.kubeconfig,
      logFile,
    });
    cleanups.push(agent.stop);

    await tellStory({ lab: lab.info, repository, agent });
    if (!keep) {
      console.log('\nTo keep the cluster and try it yourself: npm run demo -- --keep');
      return;
    }
    // `on`, not `once`: npm passes Ctrl-C on, so it arrives twice.
    const interrupted = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
    console.log(invitation(lab.info, repository.workDir, logFile));
    await interrupted;
  } finally {
    for (const cleanup of cleanups.reverse()) await cleanup();
  }
}

function invitation({ kubeconfig, programs }: LabInfo, workDir: string, logFile: string): string {
  return `
The cluster and the agent stay up. In another terminal:

  export KUBECONFIG=${quoted(kubeconfig)}
  kubectl() { ${quoted(programs.kubectl)} "$@"; }
  gitweir() { ${quoted(process.execPath)} ${quoted(GITWEIR)} "$@"; }
  cd ${quoted(workDir)}

Release another version, look at it, and approve it:

  sed -i.old s/web:v2/web:v3/ web.yaml && rm web.yaml.old
  git commit -am 'Release v3' && git push origin main
  kubectl get releases -A
  gitweir status shop/web
  gitweir approve shop/web --step 1
  git commit -am 'Approve step 1' && git push origin main

An image with "broken" in its name never gets ready. The agent logs to ${logFile}.
Ctrl-C stops everything and removes these files.`;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

try {
  await demo(parseArgs({ options: { keep: { type: 'boolean', default: false } } }).values.keep);
} catch (error) {
  logToStderr(messageOf(error));
  process.exit(2);
}
