import { join } from 'node:path';
import type { Problem } from '../manifests/declaration.js';

/** In the form that editors and CI systems link, so the path starts from where the command was run. */
export function problemLine({ file, line, column, severity, message }: Problem, dir: string): string {
  return `${join(dir, file)}:${line}:${column}: ${severity}: ${message}`;
}

export function errorsAmong(problems: Problem[]): Problem[] {
  return problems.filter(({ severity }) => severity === 'error');
}
