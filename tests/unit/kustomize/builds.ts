import { Builder, type BuilderOptions } from '../../../agent/kustomize/builder.js';
import { readDeclaration } from '../../../agent/manifests/read-declaration.js';
import { readFolder } from '../../../agent/manifests/read-folder.js';
import { readExample } from '../../../lab/example.js';
import { LAB_PROGRAMS } from '../../../lab/lab-info.js';
import { providePrograms } from '../../../lab/programs/provide.js';
import { checkout } from '../manifests/checkout.js';
import type { Files } from '../manifests/repository.js';

/** The lab's kubectl holds a real kustomize. Set GITWEIR_KUSTOMIZE to try another. */
export const program =
  process.env.GITWEIR_KUSTOMIZE ?? (await providePrograms(LAB_PROGRAMS, { log: () => undefined })).kubectl;

export const builderWith = (options: Partial<BuilderOptions> = {}) =>
  new Builder({ env: { GITWEIR_KUSTOMIZE: program }, ...options });

/** Shared, so that the example is built once. */
export const builder = builderWith();

export const example = await readExample('kustomize-overlays');
export const BASE = 'base/kustomization.yaml';
export const STAGING = 'overlays/staging/kustomization.yaml';
export const PRODUCTION = 'overlays/production/kustomization.yaml';

export function edited(path: string, from: string, to: string, files = example) {
  if (!files[path].includes(from)) throw new Error(`${path} lacks ${from}`);
  return { ...files, [path]: files[path].replace(from, to) };
}

export const repositoryWith = (files: Files) => checkout({ '.git/HEAD': '', ...files });

export const filesBuiltFrom = async (files: Files) => readFolder(await repositoryWith(files), builder);

export async function declaredIn(dir: string, using = builder) {
  const declaration = readDeclaration(await readFolder(dir, using));
  const lines = (severity: string) =>
    declaration.problems
      .filter((problem) => problem.severity === severity)
      .map(({ file, line, message }) => `${file}:${line}: ${message}`);
  return {
    ...declaration,
    errors: lines('error'),
    warnings: lines('warning'),
    keys: declaration.workloads.map(({ key }) => key),
    names: declaration.objects.map(({ object }) => object.metadata.name),
  };
}

export const declared = async (files: Files, using = builder) =>
  declaredIn(await repositoryWith(files), using);

export const configMap = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
