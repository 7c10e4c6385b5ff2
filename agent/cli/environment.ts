import type { EventEmitter } from 'node:events';
import type { Command } from 'commander';

/** Gives each flag its variable: `--repo` has `GITWEIR_REPO`. The command line wins. */
export function readFlagsFromEnvironment(command: Command): Command {
  for (const option of command.options) {
    const variable = `GITWEIR_${option.name().toUpperCase().replaceAll('-', '_')}`;
    const value = process.env[variable];
    // Commander takes any value to turn a switch on, and GITWEIR_ALL=false must not approve every step.
    const isOff =
      value === '' || (option.isBoolean() && value !== undefined && !/^(1|true|yes|on)$/i.test(value));
    if (isOff) continue;
    option.env(variable);
    // Commander listens for a variable only if it was named before the option was added.
    const events = command as unknown as EventEmitter;
    events.on(`optionEnv:${option.name()}`, (text?: string) => events.emit(`option:${option.name()}`, text));
  }
  return command;
}
