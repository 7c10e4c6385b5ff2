import type { Command } from 'commander';
import { decisionCommand, writeDecision } from './write-decision.js';

export function retryCommand(): Command {
  return decisionCommand('retry')
    .description('write the file that starts an aborted release again; commit it to retry')
    .action(async (target: string, { path }: { path: string }) => {
      await writeDecision(target, path, ({ key, spec }) => ({
        decision: 'retry',
        effect: [
          `If revision ${spec.revision} of ${key} is aborted, it starts again at step 1, with no step approved.`,
        ],
      }));
    });
}
