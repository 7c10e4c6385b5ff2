import { Command } from 'commander';
import { ROLLBACK_REQUEST } from '../gates/emergency.js';
import { type ClusterOptions, withClusterOptions } from './cluster-options.js';
import { type EmergencyRequest, requestNow, returnFrom } from './emergency-request.js';
import { InvalidInput } from './invalid-input.js';

const ROLLBACK: EmergencyRequest = {
  annotation: ROLLBACK_REQUEST,
  result: returnFrom,
  subject: ({ stable, previous, run, traffic }, key) => {
    if (run)
      throw new InvalidInput(`${key} has a release in flight; end it first: gitweir abort ${key} --now`);
    if (traffic)
      throw new InvalidInput(`${key} is still taking requests off an ended release; try again in a moment`);
    if (stable && previous) return stable.id;
    throw new InvalidInput(`${key} has no earlier promoted revision to return to`);
  },
};

export function rollbackCommand(): Command {
  const command = new Command('rollback')
    .description('return a workload to the revision that was promoted before its stable one')
    .argument('<namespace/name>', 'the workload, or its Rollout')
    .option('--now', 'act through the cluster, with no commit');
  return withClusterOptions(command).action((target: string, options: ClusterOptions & { now?: boolean }) => {
    if (!options.now)
      throw new InvalidInput(
        'revert the commit in git, which rolls back without pauses; in an emergency, add --now',
      );
    return requestNow(target, options, ROLLBACK);
  });
}
