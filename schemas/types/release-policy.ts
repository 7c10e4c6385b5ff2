// Generated from release-policy.json by `npm run generate`.
import type { ObjectMeta } from '../../agent/kube/objects.js';

export type Metadata = ObjectMeta;

/**
 * Metric checks and release windows for the workload that its metadata names.
 */
export interface ReleasePolicyManifest {
  apiVersion: 'gitweir.io/v1alpha1';
  kind: 'ReleasePolicy';
  metadata: Metadata;
  spec: {
    /**
     * Read during every pause.
     *
     * @maxItems 20
     */
    checks?: CheckSpec[];
    /**
     * Steps, from 1, that the checks pass in place of an approval.
     */
    automaticSteps?: number[];
    /**
     * If there are any, a release moves only inside one.
     *
     * @maxItems 20
     */
    windows?: PeriodSpec[];
    /**
     * No release moves inside one.
     *
     * @maxItems 20
     */
    freezes?: PeriodSpec[];
    /**
     * A return to the previously promoted revision goes through the steps too.
     */
    gateRollbacks?: boolean;
  };
}
/**
 * A Prometheus query whose every result must stay within the bounds.
 */
export interface CheckSpec {
  /**
   * Names it in status.
   */
  name: string;
  /**
   * PromQL. $namespace, $workload, $revision, $canaryHash, $stableHash, $canaryPods and $stablePods become quoted strings.
   */
  query: string;
  /**
   * The lowest value that passes.
   */
  min?: number;
  /**
   * The highest value that passes.
   */
  max?: number;
  /**
   * The time between readings. 60 by default.
   */
  intervalSeconds?: number;
  /**
   * The readings in a row that must pass before a step is left. 3 by default.
   */
  successes?: number;
  /**
   * The failed readings that a step tolerates. One more aborts. 0 by default.
   */
  failureLimit?: number;
}
/**
 * A recurring period.
 */
export interface PeriodSpec {
  /**
   * When it starts: minute, hour, day of month, month, day of week.
   */
  cron: string;
  /**
   * How long it lasts, as in 90m, 8h or 14d.
   */
  duration: string;
  /**
   * An IANA name. UTC by default.
   */
  timeZone?: string;
}
