// Generated from workload-spread.json by `npm run generate`.
import type { LabelSelector, ObjectMeta } from '../../agent/kube/objects.js';

export type Metadata = ObjectMeta;
export type Selector = LabelSelector;

/**
 * An OpenKruise WorkloadSpread, v1alpha1 or v1beta1. gitweir runs it and never applies it.
 */
export interface WorkloadSpreadManifest {
  apiVersion: 'apps.kruise.io/v1alpha1' | 'apps.kruise.io/v1beta1';
  kind: 'WorkloadSpread';
  metadata: Metadata;
  spec: {
    /**
     * A Deployment or CloneSet in the same namespace.
     */
    targetRef: {
      apiVersion: string;
      kind: string;
      name: string;
    };
    /**
     * Refused.
     */
    targetFilter?: {
      selector?: Selector;
      replicasPathList?: string[];
    };
    /**
     * In order of priority.
     *
     * @minItems 1
     */
    subsets: SpreadSubset[];
    scheduleStrategy?: {
      type?: 'Fixed' | 'Adaptive' | '';
      adaptive?: {
        /**
         * How long a pod may be unschedulable before it moves to the next subset. 0 means for ever.
         */
        rescheduleCriticalSeconds?: number;
        /**
         * Has no effect.
         */
        disableSimulationSchedule?: boolean;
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
export interface SpreadSubset {
  name: string;
  /**
   * A count, or a percentage that rounds up. Absent means no limit.
   */
  maxReplicas?: number | string;
  requiredNodeSelectorTerm?: NodeSelectorTerm;
  requiredNodeSelector?: NodeSelectorTerm;
  /**
   * v1alpha1 only.
   */
  preferredNodeSelectorTerms?: PreferredTerm[];
  /**
   * v1beta1 only.
   */
  preferredNodeSelector?: PreferredTerm[];
  tolerations?: Toleration[];
  /**
   * A strategic-merge patch on the pod, applied last.
   */
  patch?: {
    [k: string]: unknown;
  };
}
/**
 * A subset's required term is requiredNodeSelectorTerm in v1alpha1 and requiredNodeSelector in v1beta1.
 */
export interface NodeSelectorTerm {
  matchExpressions?: NodeRequirement[];
  matchFields?: NodeRequirement[];
}
export interface NodeRequirement {
  key: string;
  operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  values?: string[];
}
export interface PreferredTerm {
  weight: number;
  preference: NodeSelectorTerm;
}
export interface Toleration {
  key?: string;
  operator?: 'Equal' | 'Exists' | '';
  value?: string;
  effect?: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute' | '';
  tolerationSeconds?: number;
}
