import type { Command } from 'commander';
import { decisionCommand, writeDecision } from './write-decision.js';

export function abortCommand(): Command {
  return decisionCommand('abort')
    .description('write the file that returns a workload to its stable revision; commit it to abort')
    .action(async (target: string, { path }: { path: string }) => {
      await writeDecision(target, path, ({ key, spec }) => ({
        decision: 'abort',
        effect: [
          `Revision ${spec.revision} of ${key} is aborted. Its pods return to the stable revision and stay there until git declares another template or a retry.`,
        ],
      }));
    });
}
