import type { Gate, PodMetadata } from '../../../schemas/types/release.js';
import type { CanaryStrategy, RolloutManifest } from '../../../schemas/types/rollout.js';
import { isSet } from '../data.js';
import { checkLabelsAndAnnotations } from '../labels.js';
import type { Manifest } from '../manifest.js';
import type { Place } from '../place.js';

export const styleAnnotation = 'rollouts.kruise.io/rolling-style';

type Style = NonNullable<Gate['style']>;

/** Only a Deployment gets an extra workload. A CloneSet falls back to partition, although it runs as one. */
export function readStyle(rollout: RolloutManifest, manifest: Manifest): Style {
  const { workloadRef, objectRef, disabled } = rollout.spec;
  const style = askedStyle(rollout, manifest);
  if (style !== 'Canary' || (workloadRef ?? objectRef?.workloadRef)?.kind === 'Deployment') return style;
  if (manifest.version === 'v1beta1' && !disabled) {
    manifest.place
      .at('spec', 'strategy', 'canary', 'enableExtraWorkloadForCanary')
      .warn('has no effect except on a Deployment, as in Kruise');
  }
  return 'Partition';
}

/** The two versions have opposite defaults. */
function askedStyle({ metadata, spec }: RolloutManifest, { version, place }: Manifest): Style {
  const written = (metadata.annotations?.[styleAnnotation] ?? '').toLowerCase();
  const annotation = place.at('metadata', 'annotations', styleAnnotation);
  if (version === 'v1alpha1') {
    if (!['', 'canary', 'partition'].includes(written)) annotation.error('must be partition or canary');
    return written === 'partition' ? 'Partition' : 'Canary';
  }
  const { canary } = spec.strategy;
  const canaryStyle = canary?.enableExtraWorkloadForCanary ? 'Canary' : 'Partition';
  const style = canary === undefined ? 'BlueGreen' : canaryStyle;
  if (written !== '' && written !== style.toLowerCase())
    annotation.warn(`has no effect: in v1beta1 the spec decides the style, which is ${style}`);
  return style;
}

export function readPodMetadata(plan: CanaryStrategy, style: Style, place: Place): PodMetadata | undefined {
  const { labels, annotations } = plan.patchPodTemplateMetadata ?? {};
  if (!isSet(labels) && !isSet(annotations)) return undefined;
  if (style !== 'Canary') {
    place.error("needs an extra-workload canary of a Deployment: in partition style a step's pods stay");
    return undefined;
  }
  checkLabelsAndAnnotations({ labels, annotations }, place);
  if (labels?.['pod-template-hash'] !== undefined)
    place.at('labels', 'pod-template-hash').error('is reserved: it tells revisions apart');
  return { ...(isSet(labels) && { labels }), ...(isSet(annotations) && { annotations }) };
}
