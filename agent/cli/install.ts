import { Command } from 'commander';
import yaml from 'js-yaml';
import { install, installObjects } from '../install/install.js';
import { type ClusterOptions, namespaceOption, withCluster, withClusterOptions } from './cluster-options.js';

interface InstallOptions extends ClusterOptions {
  namespace: string;
  print?: boolean;
}

export function installCommand(): Command {
  const command = new Command('install')
    .description("apply the CRDs, the two guards and the agent's namespace")
    .addOption(namespaceOption())
    .option('--print', 'print them as YAML and touch no cluster');
  return withClusterOptions(command).action(async (options: InstallOptions) => {
    if (options.print) {
      const documents = installObjects(options.namespace).map((object) =>
        yaml.dump(object, { noRefs: true }),
      );
      process.stdout.write(documents.join('---\n'));
      return;
    }
    await withCluster(options, async (client) => {
      await install(client, options.namespace, ({ kind, metadata }) => {
        console.log(`applied ${kind} ${metadata.name}`);
      });
      console.log(`The guards act on ${client.server}. Next: gitweir run --repo URL`);
    });
  });
}
