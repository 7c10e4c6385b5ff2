import { keyOf } from '../kube/objects.js';
import type { Declaration, Problem } from '../manifests/declaration.js';
import { sameData } from '../manifests/digest.js';

/** The fields under which a pod names a ConfigMap or a Secret. */
const REFERENCES: Record<string, string> = {
  configMap: 'ConfigMap',
  configMapRef: 'ConfigMap',
  configMapKeyRef: 'ConfigMap',
  secret: 'Secret',
  secretRef: 'Secret',
  secretKeyRef: 'Secret',
};

/** Config that a commit edits in place reaches the stable pods too, past every gate, and no abort takes it back. */
export function configEditedInPlace(before: Declaration, after: Declaration): Problem[] {
  const users = new Map<string, string>();
  for (const { key, spec } of before.workloads.filter((workload) => workload.spec.rollout)) {
    const {
      metadata,
      spec: { template },
    } = spec.deployment;
    for (const [kind, name] of referencesIn([template, spec.subsets]))
      users.set(`${kind} ${metadata.namespace ?? ''}/${name}`, key);
  }
  const contents = ({
    objects,
  }: Declaration): Map<string, { content: object; origin: Omit<Problem, 'severity' | 'message'> }> =>
    new Map(
      objects.map(({ object: { metadata, ...content }, origin }) => [
        `${content.kind} ${keyOf({ metadata: { namespace: 'default', ...metadata } })}`,
        { content, origin },
      ]),
    );
  const earlier = contents(before);
  return [...contents(after)].flatMap(([config, { content, origin }]): Problem[] => {
    const user = users.get(config);
    const old = earlier.get(config);
    if (user === undefined || !old || sameData(old.content, content)) return [];
    const message = `${config} was edited in place, so the stable pods of ${user} get it too; to put it through the steps, give it a new name`;
    return [{ ...origin, severity: 'warning', message }];
  });
}

function referencesIn(value: unknown): [kind: string, name: string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([field, member]: [string, unknown]): [string, string][] => {
    const kind = Object.hasOwn(REFERENCES, field) ? REFERENCES[field] : undefined;
    const { name, secretName = name } = (member ?? {}) as { name?: unknown; secretName?: unknown };
    return kind !== undefined && typeof secretName === 'string' ? [[kind, secretName]] : referencesIn(member);
  });
}
