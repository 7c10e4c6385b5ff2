// Generated from deployment.json by `npm run generate`.
import type { LabelSelector, ObjectMeta, PodTemplate } from '../../agent/kube/objects.js';

export type Metadata = ObjectMeta;
export type Selector = LabelSelector;
export type Template = PodTemplate;

/**
 * A Deployment. The API server checks the parts of the pod spec that are not named here.
 */
export interface DeploymentManifest {
  apiVersion: 'apps/v1';
  kind: 'Deployment';
  metadata: Metadata;
  spec: {
    /**
     * Pods over all subsets and revisions. Defaults to 1.
     */
    replicas?: number;
    selector: Selector;
    template: Template;
    /**
     * How long a pod must be ready to count as available.
     */
    minReadySeconds?: number;
    /**
     * How long a step may make no progress. Defaults to 600.
     */
    progressDeadlineSeconds?: number;
    /**
     * Old ReplicaSets to keep.
     */
    revisionHistoryLimit?: number;
    /**
     * Refused with a Rollout or a WorkloadSpread.
     */
    paused?: boolean;
    strategy?: {
      /**
       * Recreate is refused with a Rollout.
       */
      type?: 'RollingUpdate' | 'Recreate';
      rollingUpdate?: {
        /**
         * Rounds up. Defaults to 25%.
         */
        maxSurge?: number | string;
        /**
         * Rounds down. Defaults to 25%.
         */
        maxUnavailable?: number | string;
      };
    };
  };
  /**
   * Dropped, so that an export can be committed as it is.
   */
  status?: {
    [k: string]: unknown;
  };
}
