import type { Watched } from '../api/watch.js';

const READY_ANNOTATION = 'lab.gitweir.io/ready';
const STARTUP_ANNOTATION = 'lab.gitweir.io/startup-ms';
const DEFAULT_STARTUP_MS = 100;
// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

interface Condition {
  type: string;
  status: string;
}

interface Container {
  name: string;
  image: string;
}

export interface Pod {
  metadata: Watched['metadata'] & {
    annotations?: Record<string, string>;
    deletionGracePeriodSeconds?: number;
  };
  spec: { containers: Container[]; readinessGates?: { conditionType: string }[] };
  status: { phase: string; podIP?: string; startTime?: string; conditions?: Condition[] };
}

export function startupMs({ metadata }: Pod): number {
  const value = metadata.annotations?.[STARTUP_ANNOTATION] ?? '';
  return /^\d+$/.test(value) ? Math.min(Number(value), LONGEST_TIMER_MS) : DEFAULT_STARTUP_MS;
}

/** A strategic merge patch that makes the status that of a running pod, or nothing if it needs none. */
export function runningStatus(pod: Pod, podIP: string, now: Date): object | undefined {
  // A test may end a pod by setting its phase.
  if (pod.status.phase === 'Failed' || pod.status.phase === 'Succeeded') return undefined;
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
  const { containers, readinessGates = [] } = pod.spec;
  const containersReady = containers.every((container) => isReady(pod, container));
  const gatesOpen = readinessGates.every(({ conditionType }) => conditionOf(pod, conditionType) === 'True');
  const wanted = { Initialized: true, ContainersReady: containersReady, Ready: containersReady && gatesOpen };
  return Object.entries(wanted).map(([type, holds]) => ({ type, status: holds ? 'True' : 'False' }));
}

function isReady({ metadata }: Pod, { image }: Container): boolean {
  return !image.includes('broken') && metadata.annotations?.[READY_ANNOTATION] !== 'false';
}

function conditionOf({ status }: Pod, type: string): string | undefined {
  return status.conditions?.find((condition) => condition.type === type)?.status;
}
