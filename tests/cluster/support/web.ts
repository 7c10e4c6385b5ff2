import yaml from 'js-yaml';

export const STEPS = [{ replicas: 1 }, { replicas: '50%' }, { replicas: '100%' }];

export function subset(name, maxReplicas, patch = undefined) {
  const matchExpressions = [{ key: 'biz.type', operator: 'In', values: [name] }];
  return { name, maxReplicas, requiredNodeSelectorTerm: { matchExpressions }, patch };
}

export const TWO_AND_EIGHT = [subset('common', 2), subset('spot', 8)];

export function deploymentOf(
  namespace,
  { version = 'v1', replicas = 4, name = 'web', strategy, spec, container, annotations },
) {
  const labels = { app: name };
  const containers = [{ name: 'web', image: `example.test/web:${version}`, ...container }];
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace, annotations },
    spec: {
      replicas,
      strategy,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
      ...spec,
    },
  };
}

export const rolling = (maxSurge, maxUnavailable) => ({
  type: 'RollingUpdate',
  rollingUpdate: { maxSurge, maxUnavailable },
});

export const toYaml = (object) => yaml.dump(object, { noRefs: true });

/**
 * The workload `web` of a scene. Each change is a commit, and tells the monitor the terms that it sets.
 * Version v1 may run from the start; the test has to allow any other.
 */
export class Web {
  settings = {};

  constructor(scene, name = 'web') {
    this.scene = scene;
    this.name = name;
    scene.monitor.allow('v1');
  }

  files(changes) {
    this.settings = { ...this.settings, ...changes };
    const { replicas = 4, strategy, subsets, steps, rollout, style, extraPods, objects } = this.settings;
    const { namespace } = this.scene;
    const budget = strategy?.type === 'Recreate' ? rolling(0, 1) : (strategy ?? rolling('25%', '25%'));
    const scaled = !this.declared || 'replicas' in changes;
    this.scene.monitor.expectTerms({
      ...(scaled && { replicas }),
      subsets,
      extraPods,
      ...budget.rollingUpdate,
    });
    this.declared = true;

    const { name } = this;
    const metadata = { name, namespace };
    const canary = {
      steps,
      ...rollout?.canary,
      ...(style === 'Canary' && { enableExtraWorkloadForCanary: true }),
    };
    const target = { apiVersion: 'apps/v1', kind: 'Deployment', name };
    const gate = steps && {
      apiVersion: 'rollouts.kruise.io/v1beta1',
      kind: 'Rollout',
      metadata,
      spec: {
        workloadRef: target,
        disabled: rollout?.disabled,
        strategy: { paused: rollout?.paused, [style === 'BlueGreen' ? 'blueGreen' : 'canary']: canary },
      },
    };
    const spread = subsets && {
      apiVersion: 'apps.kruise.io/v1alpha1',
      kind: 'WorkloadSpread',
      metadata,
      spec: { targetRef: target, subsets },
    };
    return {
      'namespace.yaml': toYaml({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }),
      [`${name}/deployment.yaml`]: toYaml(deploymentOf(namespace, { ...this.settings, name })),
      [`${name}/rollout.yaml`]: gate ? toYaml(gate) : null,
      [`${name}/objects.yaml`]: objects ? objects.map(toYaml).join('---\n') : null,
      [`${name}/spread.yaml`]: spread ? toYaml(spread) : null,
    };
  }

  commit(changes) {
    return this.scene.sync(this.files(changes));
  }

  /** Makes the Deployment with kubectl, as it was before gitweir came. */
  async applyByHand(changes) {
    const files = this.files(changes);
    const { code, stderr } = await this.scene.lab.kubectl(
      ['apply', '-f', '-'],
      `${files['namespace.yaml']}---\n${files['web/deployment.yaml']}`,
    );
    if (code !== 0) throw new Error(stderr);
  }
}

/** Four pods of v1, and a release of v2 that waits at its first step. */
export async function canaryAtFirstStep(scene, settings = {}) {
  const web = new Web(scene);
  await web.commit({ steps: STEPS, ...settings });
  await scene.restsAt({ v1: 4 });
  scene.monitor.allow('v2', 1);
  await web.commit({ version: 'v2' });
  await scene.pausesAt(1, { v1: 3, v2: 1 });
  return web;
}
