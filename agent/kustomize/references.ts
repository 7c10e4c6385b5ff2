import { type Fields, isFields, isList } from '../manifests/data.js';
import type { Path, Place } from '../manifests/place.js';
import { suggestion } from '../manifests/spelling.js';

/** A `resource` is a file or another kustomization's folder; `data` need not be YAML; a `schema` holds no values. */
export type Role = 'resource' | 'yaml' | 'schema' | 'data' | 'plugin';

/** Something that kustomize would load. */
export interface Reference {
  role: Role;
  target: string;
  place: Place;
  /** Changes what the copy that kustomize reads says here. */
  rewrite: (target: string) => void;
}

type Fieldset = Record<string, Role>;

const GENERATOR: Fieldset = { 'files.*': 'data', 'envs.*': 'data', env: 'data' };

const IN_KUSTOMIZATION: Fieldset = {
  'resources.*': 'resource',
  'bases.*': 'resource',
  'components.*': 'resource',
  'crds.*': 'schema',
  'configurations.*': 'schema',
  'openapi.path': 'schema',
  'patches.*.path': 'yaml',
  'patchesJson6902.*.path': 'yaml',
  'patchesStrategicMerge.*': 'yaml',
  'replacements.*.path': 'yaml',
  'generators.*': 'plugin',
  'transformers.*': 'plugin',
  'validators.*': 'plugin',
  ...under('configMapGenerator', GENERATOR),
  ...under('secretGenerator', GENERATOR),
};

const IN_BUILTIN: Fieldset = {
  ...GENERATOR,
  path: 'yaml',
  'paths.*': 'yaml',
  'replacements.*.path': 'yaml',
  targetFilePath: 'yaml',
};

/** A field that is not listed may be a later kustomize's way to load something, so it is refused. */
const KNOWN_FIELDS = [
  ...new Set(Object.keys(IN_KUSTOMIZATION).map((pattern) => pattern.replace(/\..*/, ''))),
  ...['apiVersion', 'kind', 'metadata', 'namespace', 'namePrefix', 'nameSuffix', 'images', 'imageTags'],
  ...['labels', 'commonLabels', 'commonAnnotations', 'replicas', 'vars', 'generatorOptions'],
  ...['sortOptions', 'buildMetadata'],
];

const BUILTIN_KIND =
  /^(?:(?:ConfigMap|Secret)Generator|(?:Annotations|Hash|ImageTag|Label|Namespace|Patch|PatchJson6902|PatchStrategicMerge|Prefix|PrefixSuffix|Replacement|ReplicaCount|Suffix|ValueAdd)Transformer)$/;

const HELM_ADVICE = 'is refused: Helm charts are not rendered; commit the output of `helm template` instead';

/** Reports the fields that are refused. */
export function referencesOfKustomization(fields: Fields, place: Place): Reference[] {
  for (const key of Object.keys(fields).filter((field) => !KNOWN_FIELDS.includes(field))) {
    const unknown = `is not a field of a kustomization${suggestion(key, KNOWN_FIELDS)}`;
    place.at(key).error(/^helm/i.test(key) ? HELM_ADVICE : unknown);
  }
  return referencesIn(fields, IN_KUSTOMIZATION, place);
}

/** Reports a generator or transformer that is not compiled into kustomize. */
export function referencesOfPlugin(config: unknown, place: Place): Reference[] {
  const { apiVersion, kind, metadata } = isFields(config) ? config : ({} as Fields);
  const isFunction = /config\.(?:kubernetes|k8s)\.io\/function/.test(JSON.stringify(metadata ?? {}));
  if (apiVersion === 'builtin' && BUILTIN_KIND.test(String(kind)) && !isFunction)
    return referencesIn(config, IN_BUILTIN, place);
  place.error(
    kind === 'HelmChartInflationGenerator'
      ? HELM_ADVICE
      : 'is refused: plugins and functions are not run, only the generators and transformers of apiVersion: builtin',
  );
  return [];
}

export function isRemote(target: string): boolean {
  return /^(?:[a-z][a-z\d+.-]*:\/\/|https?:|git::|[\w.-]+@[^/\s]*:|github\.com[:/])/i.test(target);
}

/** Some fields take either a file's name or its content. */
export function isInline(target: string): boolean {
  return /\n|^\s*\{/.test(target);
}

function under(list: string, fields: Fieldset): Fieldset {
  return Object.fromEntries(Object.entries(fields).map(([pattern, role]) => [`${list}.*.${pattern}`, role]));
}

function referencesIn(root: unknown, fields: Fieldset, place: Place): Reference[] {
  return Object.entries(fields).flatMap(([pattern, role]) =>
    textsAt(root, pattern.split('.'), []).map(({ text, path, rewrite }) => ({
      role,
      target: pattern.endsWith('files.*') ? text.slice(text.indexOf('=') + 1) : text,
      place: place.at(...path),
      rewrite,
    })),
  );
}

interface Found {
  text: string;
  path: Path;
  rewrite: Reference['rewrite'];
}

function textsAt(parent: unknown, [step = '', ...rest]: string[], above: Path): Found[] {
  if (!isList(parent) && !isFields(parent)) return [];
  return Object.entries(parent).flatMap(([key, member]: [string, unknown]) => {
    if (isList(parent) ? step !== '*' : folded(key) !== folded(step)) return [];
    const path = [...above, isList(parent) ? Number(key) : key];
    if (rest.length > 0) return textsAt(member, rest, path);
    const rewrite = (text: string): void => void Reflect.set(parent, key, text);
    return typeof member === 'string' && member !== '' ? [{ text: member, path, rewrite }] : [];
  });
}

/** Go matches field names in any case, so `Path` loads a file as `path` does. */
function folded(key: string): string {
  return key.toUpperCase().toLowerCase();
}
