import type { Credentials } from './api/connection.js';

export const LAB_PROGRAMS = [
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubectl',
] as const;

export type LabPrograms = Record<(typeof LAB_PROGRAMS)[number], string>;

/** Plain JSON: all that another process needs to use a running lab as its admin. */
export interface LabInfo extends Credentials {
  /** Holds the lab's state and logs, and is removed with it. */
  dir: string;
  kubeconfig: string;
  auditLog: string;
  programs: LabPrograms;
}
