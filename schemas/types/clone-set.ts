// Generated from clone-set.json by `npm run generate`.
import type { LabelSelector, ObjectMeta, PodTemplate } from '../../agent/kube/objects.js';

export type Metadata = ObjectMeta;
export type Selector = LabelSelector;
export type Template = PodTemplate;

/**
 * An OpenKruise CloneSet. It runs as a Deployment of the same name.
 */
export interface CloneSetManifest {
  apiVersion: 'apps.kruise.io/v1alpha1' | 'apps.kruise.io/v1beta1';
  kind: 'CloneSet';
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
    updateStrategy?: {
      /**
       * v1beta1 has RollingUpdate and OnDelete; v1alpha1 has all but RollingUpdate.
       */
      type?: 'ReCreate' | 'InPlaceIfPossible' | 'InPlaceOnly' | 'OnDelete' | 'RollingUpdate';
      /**
       * Pods kept at the stable revision.
       */
      partition?: number | string;
      /**
       * Rounds up. Defaults to 0.
       */
      maxSurge?: number | string;
      /**
       * Rounds up without surge, else down. Defaults to 20%.
       */
      maxUnavailable?: number | string;
      /**
       * No pod is updated. Scaling goes on.
       */
      paused?: boolean;
      /**
       * Has no effect.
       */
      priorityStrategy?: {
        [k: string]: unknown;
      };
      /**
       * Has no effect.
       */
      scatterStrategy?: {
        [k: string]: unknown;
      }[];
      /**
       * Has no effect.
       */
      inPlaceUpdateStrategy?: {
        [k: string]: unknown;
      };
      rollingUpdate?: CloneSetRollingUpdate;
    };
    scaleStrategy?: {
      /**
       * Refused.
       */
      podsToDelete?: string[];
      /**
       * Refused.
       */
      maxUnavailable?: number | string;
      /**
       * Has no effect.
       */
      disablePVCReuse?: boolean;
      /**
       * Has no effect.
       */
      enablePVCReuse?: boolean;
      /**
       * Has no effect.
       */
      excludePreparingDelete?: boolean;
    };
    /**
     * Refused.
     */
    volumeClaimTemplates?: {
      [k: string]: unknown;
    }[];
    /**
     * Refused.
     */
    lifecycle?: {
      [k: string]: unknown;
    };
  };
  /**
   * Dropped, so that an export can be committed as it is.
   */
  status?: {
    [k: string]: unknown;
  };
}
/**
 * v1beta1 only. In v1alpha1 these options sit directly under updateStrategy.
 */
export interface CloneSetRollingUpdate {
  podUpdatePolicy?: 'ReCreate' | 'InPlaceIfPossible' | 'InPlaceOnly';
  /**
   * Pods kept at the stable revision.
   */
  partition?: number | string;
  /**
   * Rounds up. Defaults to 0.
   */
  maxSurge?: number | string;
  /**
   * Rounds up without surge, else down. Defaults to 20%.
   */
  maxUnavailable?: number | string;
  /**
   * No pod is updated. Scaling goes on.
   */
  paused?: boolean;
  /**
   * Has no effect.
   */
  priorityStrategy?: {
    [k: string]: unknown;
  };
  /**
   * Has no effect.
   */
  scatterStrategy?: {
    [k: string]: unknown;
  }[];
  /**
   * Has no effect.
   */
  inPlaceUpdateStrategy?: {
    [k: string]: unknown;
  };
}
