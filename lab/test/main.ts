import { LAB_PROGRAMS } from '../lab-info.js';
import { logToStderr, messageOf } from '../log.js';
import { providePrograms } from '../programs/provide.js';
import { inLabNetwork, whyNoLabNetwork, type CommandLine } from '../traffic/network.js';
import { providePrometheus } from '../traffic/prometheus.js';
import { provideTraefik } from '../traffic/traefik.js';
import { runInForeground } from './foreground.js';
import { selectedProjects, vitestRun } from './vitest.js';

const TRAFFIC = 'traffic';

/** Takes vitest's arguments. The traffic project needs a run of its own, inside a network namespace. */
async function runTests(args: string[]): Promise<boolean> {
  const projects = await selectedProjects(args);
  if (projects.length === 0) throw new Error(`no test file matches ${args.join(' ')}`);
  const others = projects.filter((project) => project !== TRAFFIC);
  // First, because these leave CPU for the checks that CI starts at the same time. The others leave none.
  const trafficPassed = !projects.includes(TRAFFIC) || (await runTraffic(vitestRun([TRAFFIC], args)));
  const othersPassed = others.length === 0 || (await runInForeground(vitestRun(others, args)));
  return othersPassed && trafficPassed;
}

async function runTraffic(vitest: CommandLine): Promise<boolean> {
  // The tests still run then, to report themselves as skipped.
  if (await whyNoLabNetwork()) return runInForeground(vitest);
  // Nothing can be downloaded from inside.
  await providePrograms(LAB_PROGRAMS, { log: logToStderr });
  await provideTraefik(logToStderr);
  await providePrometheus(logToStderr);
  return runInForeground(inLabNetwork(...vitest));
}

try {
  process.exitCode = (await runTests(process.argv.slice(2))) ? 0 : 1;
} catch (error) {
  logToStderr(messageOf(error));
  process.exitCode = 2;
}
