import type { Release } from '../../schemas/types/release.js';
import type { KubeClient } from '../kube/client.js';
import type { KubeObject, LabelSelector } from '../kube/objects.js';
import { collectionPath, PODS } from '../kube/resources.js';
import { selectorText } from '../kube/selector.js';
import { servicesSelecting, survey, type Survey } from '../traffic/survey.js';
import type { Decision } from './decide.js';
import { anyPodLeaving } from './old-pods.js';

/** Pods are not watched. This asks the two questions about them that a plan can wait on. */
export class PodInquiry {
  readonly #client: KubeClient;
  /** By UID, since Kubernetes may delete an empty ReplicaSet while its pods are still shutting down. */
  readonly #revisionOfCell = new Map<string, string>();

  constructor(client: KubeClient) {
    this.#client = client;
  }

  remember({ status, cells }: Decision): void {
    if (status.phase === 'Healthy') this.#revisionOfCell.clear();
    for (const { replicaSet, revision } of cells)
      this.#revisionOfCell.set(replicaSet.metadata.uid ?? '', revision);
  }

  async oldPodsLeaving({ metadata, spec }: Release, { plan: { ledger } }: Decision): Promise<boolean> {
    const staying = (ledger.run?.target ?? ledger.stable)?.id;
    const owners = new Set(
      [...this.#revisionOfCell].flatMap(([uid, revision]) => (revision === staying ? [] : [uid])),
    );
    const pods = owners.size > 0 ? await this.#pods(metadata.namespace, spec.deployment.spec.selector) : [];
    return anyPodLeaving(pods, { owners, waitForEver: spec.budget.recreate === true, now: Date.now() });
  }

  async survey(
    { metadata }: Release,
    { plan: { ledger } }: Decision,
    declared: KubeObject[],
  ): Promise<Survey> {
    const podLabels = ledger.stable?.template.metadata?.labels;
    const podsBehind = new Map<string, KubeObject[]>();
    for (const {
      metadata: { name },
      spec,
    } of servicesSelecting(declared, podLabels)) {
      podsBehind.set(
        name,
        await this.#pods(metadata.namespace, { matchLabels: spec?.selector }, 'status.phase=Running'),
      );
    }
    const routings = ledger.run?.gate?.routings ?? [];
    return survey({
      routings,
      declared,
      podLabels,
      podsBehind,
      owners: new Set(this.#revisionOfCell.keys()),
    });
  }

  /** The selector only narrows the search. Whose a pod is, its owner's UID says. */
  async #pods(
    namespace: string | undefined,
    selector: LabelSelector,
    fieldSelector?: string,
  ): Promise<KubeObject[]> {
    const options = { labelSelector: selectorText(selector), fieldSelector, metadataOnly: true };
    return (await this.#client.list(collectionPath(PODS, namespace), options)).items;
  }
}
