// Generated from rollout.json by `npm run generate`.
import type { ObjectMeta } from '../../agent/kube/objects.js';

export type Metadata = ObjectMeta;

/**
 * An OpenKruise Rollout, v1beta1 or v1alpha1. gitweir runs it and never applies it.
 */
export interface RolloutManifest {
  apiVersion: 'rollouts.kruise.io/v1beta1' | 'rollouts.kruise.io/v1alpha1';
  kind: 'Rollout';
  metadata: Metadata;
  spec: {
    workloadRef?: WorkloadRef;
    /**
     * v1alpha1 only.
     */
    objectRef?: {
      workloadRef: WorkloadRef;
    };
    /**
     * The workload updates without steps.
     */
    disabled?: boolean;
    /**
     * v1alpha1 only. Has no effect.
     */
    rolloutID?: string;
    strategy: {
      /**
       * Stops a release where it is.
       */
      paused?: boolean;
      canary?: CanaryStrategy;
      /**
       * v1beta1 only.
       */
      blueGreen?: {
        /**
         * In order. Pod counts are cumulative.
         *
         * @minItems 1
         */
        steps: RolloutStep[];
        trafficRoutings?: TrafficRouting[];
        /**
         * New pods that may be unavailable when a step passes. Defaults to 0.
         */
        failureThreshold?: number | string;
        /**
         * v1beta1 only. Names a shared TrafficRouting.
         */
        trafficRoutingRef?: string;
        disableGenerateCanaryService?: boolean;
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
/**
 * A Deployment or CloneSet in the same namespace.
 */
export interface WorkloadRef {
  apiVersion: string;
  kind: string;
  name: string;
}
export interface CanaryStrategy {
  /**
   * In order. Pod counts are cumulative.
   *
   * @minItems 1
   */
  steps: RolloutStep[];
  trafficRoutings?: TrafficRouting[];
  /**
   * New pods that may be unavailable when a step passes. Defaults to 0.
   */
  failureThreshold?: number | string;
  /**
   * v1beta1 only. Names a shared TrafficRouting.
   */
  trafficRoutingRef?: string;
  disableGenerateCanaryService?: boolean;
  /**
   * v1beta1 only. Runs the canary beside the stable pods instead of replacing some.
   */
  enableExtraWorkloadForCanary?: boolean;
  patchPodTemplateMetadata?: {
    labels?: {
      [k: string]: string;
    };
    annotations?: {
      [k: string]: string;
    };
  };
}
export interface RolloutStep {
  /**
   * New pods at this step: a count, or a percentage that rounds up.
   */
  replicas?: number | string;
  /**
   * v1beta1 only. The canary's share of requests.
   */
  traffic?: string;
  /**
   * v1alpha1 only. The canary's share of requests, and of pods if replicas is absent.
   */
  weight?: number;
  /**
   * Requests that go to the canary.
   */
  matches?: RequestMatch[];
  requestHeaderModifier?: {
    /**
     * @maxItems 16
     */
    set?: {
      name: string;
      value: string;
    }[];
    /**
     * @maxItems 16
     */
    add?: {
      name: string;
      value: string;
    }[];
    /**
     * @maxItems 16
     */
    remove?: string[];
  };
  /**
   * Without a duration the step waits for an approval.
   */
  pause?: {
    /**
     * Seconds to wait. Zero or less does not wait.
     */
    duration?: number;
  };
}
export interface RequestMatch {
  /**
   * @maxItems 16
   */
  headers?: {
    name: string;
    value: string;
    type?: 'Exact' | 'RegularExpression';
  }[];
  /**
   * @maxItems 16
   */
  queryParams?: {
    name: string;
    value: string;
    type?: 'Exact' | 'RegularExpression';
  }[];
  path?: {
    type?: 'PathPrefix' | 'Exact' | 'RegularExpression';
    value?: string;
  };
}
export interface TrafficRouting {
  /**
   * The stable Service.
   */
  service: string;
  gracePeriodSeconds?: number;
  ingress?: {
    name: string;
    classType?: string;
  };
  gateway?: {
    httpRouteName: string;
  };
  customNetworkRefs?: {
    apiVersion: string;
    kind: string;
    name: string;
  }[];
}
