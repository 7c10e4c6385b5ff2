import { join } from 'node:path';
import { runCommand } from '../command.js';
import type { CommandLine } from '../traffic/network.js';

const VITEST = join(import.meta.dirname, '..', '..', 'node_modules', 'vitest', 'vitest.mjs');

/** The projects in which vitest, given these arguments, would find a file to run. */
export async function selectedProjects(args: string[]): Promise<string[]> {
  const list = [VITEST, 'list', ...args, '--filesOnly', '--json'];
  const { code, stdout, stderr } = await runCommand(process.execPath, list);
  if (code !== 0) throw new Error(`vitest cannot list the tests: ${stderr}`);
  const files = JSON.parse(stdout) as { projectName: string }[];
  return [...new Set(files.map(({ projectName }) => projectName))];
}

/** Runs these projects only. vitest would add any that `args` names, so those are left out. */
export function vitestRun(projects: string[], args: string[]): CommandLine {
  const rest = args.filter((arg, index) => !/^--project(=|$)/.test(arg) && args[index - 1] !== '--project');
  return [process.execPath, [VITEST, 'run', ...projects.map((project) => `--project=${project}`), ...rest]];
}
