import { Command } from 'commander';
import { RESTART_REQUEST } from '../gates/emergency.js';
import { type ClusterOptions, withClusterOptions } from './cluster-options.js';
import { type EmergencyRequest, requestNow } from './emergency-request.js';
import { InvalidInput } from './invalid-input.js';

const RESTART: EmergencyRequest = {
  annotation: RESTART_REQUEST,
  subject: ({ stable }, key) => {
    if (stable) return stable.id;
    throw new InvalidInput(`the agent has not taken charge of ${key} yet; see: gitweir status ${key}`);
  },
  result: (_status, key) => `${key} is replacing its pods; to follow it: gitweir status ${key} --watch`,
};

export function restartCommand(): Command {
  const command = new Command('restart')
    .description("replace a workload's pods at their current revisions, within its availability budget")
    .argument('<namespace/name>', 'the workload, or its Rollout')
    .addHelpText('after', '\nFor a Deployment that has no Release, use: kubectl rollout restart');
  return withClusterOptions(command).action((target: string, options: ClusterOptions) =>
    requestNow(target, options, RESTART),
  );
}
