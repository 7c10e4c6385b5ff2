import type { Watched } from '../api/watch.js';

const READY_ANNOTATION = 'lab.gitweir.io/ready';
const STARTUP_ANNOTATION = 'lab.gitweir.io/startup-ms';
const SHUTDOWN_ANNOTATION = 'lab.gitweir.io/shutdown-ms';
const DEFAULT_STARTUP_MS = 100;
// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Condition {
  type: string;
  status: string;
}

export interface Container {
  name: string;
  image: string;
  ports?: { containerPort: number; protocol: string }[];
}

export interface Pod {
  metadata: Watched['metadata'] & {
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
    deletionGracePeriodSeconds?: number;
  };
  spec: { containers: Container[]; readinessGates?: { conditionType: string }[] };
  status: { phase: string; podIP?: string; startTime?: string; conditions?: Condition[] };
}

export function startupMs(pod: Pod): number {
  return annotatedMs(pod, STARTUP_ANNOTATION) ?? DEFAULT_STARTUP_MS;
}

/** How long a deleted pod stays. As with a preStop sleep, the grace period cuts it short. */
export function shutdownMs(pod: Pod, defaultMs: number): number {
  const graceMs = (pod.metadata.deletionGracePeriodSeconds ?? 0) * 1000;
  return Math.min(annotatedMs(pod, SHUTDOWN_ANNOTATION) ?? defaultMs, graceMs);
}

export function areContainersReady(pod: Pod): boolean {
  return pod.spec.containers.every((container) => isReady(pod, container));
}

export function isDeleted({ metadata }: Pod): boolean {
  return metadata.deletionGracePeriodSeconds !== undefined;
}

export function isReportedReady(pod: Pod): boolean {
  return !hasEnded(pod) && conditionOf(pod, 'Ready') === 'True';
}

export function isDown(pod: Pod): boolean {
  return hasEnded(pod) || pod.spec.containers.some(isBroken);
}

/** A strategic merge patch that makes the status that of a running pod, or nothing if it needs none. */
export function runningStatus(pod: Pod, podIP: string, now: Date): object | undefined {
  if (hasEnded(pod)) return undefined;
  const changed = wantedConditions(pod).filter(({ type, status }) => conditionOf(pod, type) !== status);
  if (changed.length === 0 && pod.status.phase === 'Running') return undefined;

  const startedAt = pod.status.startTime ?? now.toISOString();
  return {
    phase: 'Running',
    podIP,
    podIPs: [{ ip: podIP }],
    startTime: startedAt,
    // Only those that changed: minReadySeconds counts from the last transition.
    conditions: changed.map((condition) => ({ ...condition, lastTransitionTime: now.toISOString() })),
    containerStatuses: pod.spec.containers.map((container) => ({
      name: container.name,
      image: container.image,
      imageID: container.image,
      ready: isReady(pod, container),
      started: true,
      restartCount: 0,
      state: { running: { startedAt } },
    })),
  };
}

function wantedConditions(pod: Pod): Condition[] {
  const { readinessGates = [] } = pod.spec;
  const containersReady = areContainersReady(pod);
  const gatesOpen = readinessGates.every(({ conditionType }) => conditionOf(pod, conditionType) === 'True');
  const wanted = { Initialized: true, ContainersReady: containersReady, Ready: containersReady && gatesOpen };
  return Object.entries(wanted).map(([type, holds]) => ({ type, status: holds ? 'True' : 'False' }));
}

function isReady(pod: Pod, container: Container): boolean {
  return !isBroken(container) && !isDeleted(pod) && pod.metadata.annotations?.[READY_ANNOTATION] !== 'false';
}

function isBroken({ image }: Container): boolean {
  return image.includes('broken');
}

/** A test may end a pod by setting its phase. */
function hasEnded({ status }: Pod): boolean {
  return status.phase === 'Failed' || status.phase === 'Succeeded';
}

function annotatedMs({ metadata }: Pod, annotation: string): number | undefined {
  const value = metadata.annotations?.[annotation] ?? '';
  return /^\d+$/.test(value) ? Math.min(Number(value), LONGEST_TIMER_MS) : undefined;
}

function conditionOf({ status }: Pod, type: string): string | undefined {
  return status.conditions?.find((condition) => condition.type === type)?.status;
}
