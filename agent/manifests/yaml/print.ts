import yaml from 'js-yaml';
import { kubectlSchema } from './scalars.js';

/** YAML that kubectl reads back as the same data: the schema decides which strings need quotes. */
export function printYaml(value: unknown): string {
  return yaml.dump(value, { schema: kubectlSchema, noRefs: true, lineWidth: -1, quotingType: '"' });
}
