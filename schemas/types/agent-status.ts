// Generated from agent-status.json by `npm run generate`.
import type { ObjectMeta } from '../../agent/kube/objects.js';

/**
 * What one agent has fetched and applied, and what went wrong. Only the agent writes it.
 */
export interface AgentStatus {
  apiVersion: 'gitweir.io/v1alpha1';
  kind: 'AgentStatus';
  metadata: ObjectMeta;
  spec: AgentSource;
  status?: AgentReport;
}
/**
 * What the agent syncs.
 */
export interface AgentSource {
  repo: string;
  branch: string;
  path: string;
}
/**
 * Lists are capped; counts are not.
 */
export interface AgentReport {
  observedGeneration?: number;
  /**
   * The newest commit that was read.
   */
  fetchedCommit?: string;
  /**
   * The newest commit that was applied whole.
   */
  appliedCommit?: string;
  message: string;
  counts: Counts;
  /**
   * Invalid files and rejected objects.
   */
  errors?: Finding[];
  /**
   * Harmless, but worth a look.
   */
  warnings?: Finding[];
  /**
   * Folders from which nothing is applied.
   */
  frozenFolders?: string[];
  /**
   * YAML and JSON files that are not manifests, or are ignored.
   */
  skippedFiles?: string[];
  /**
   * Releases that need a person.
   */
  waiting?: WaitingRelease[];
  /**
   * Ready, Reconciling and Stalled.
   */
  conditions: Condition[];
  /**
   * Why pull requests or commit statuses are not up to date. Syncing goes on.
   */
  forgeError?: string;
}
/**
 * Totals.
 */
export interface Counts {
  objects: number;
  releases: number;
  waiting: number;
  errors: number;
  warnings: number;
}
/**
 * A place in the repository, and what is wrong there.
 */
export interface Finding {
  file: string;
  line: number;
  column: number;
  message: string;
}
/**
 * A release that awaits approval, is blocked or was aborted.
 */
export interface WaitingRelease {
  /**
   * namespace/name
   */
  release: string;
  phase: string;
  message: string;
  /**
   * The address of the open pull request that moves it on.
   */
  pullRequest?: string;
}
/**
 * A kstatus condition.
 */
export interface Condition {
  type: 'Ready' | 'Reconciling' | 'Stalled';
  status: 'True' | 'False';
  reason: string;
  message: string;
  observedGeneration?: number;
  lastTransitionTime: string;
}
