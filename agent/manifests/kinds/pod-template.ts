import { type Fields, fieldsAt, listAt, valueAt } from '../data.js';
import { checkLabelsAndAnnotations } from '../labels.js';
import type { Place } from '../place.js';
import { suggestion } from '../spelling.js';

const words = (text: string): string[] => text.trim().split(/\s+/);

const podFields = words(`
  activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy
  enableServiceLinks ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname
  hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os overhead preemptionPolicy
  priority priorityClassName readinessGates resourceClaims resources restartPolicy runtimeClassName
  schedulerName schedulingGates securityContext serviceAccount serviceAccountName setHostnameAsFQDN
  shareProcessNamespace subdomain terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes
`);
const containerFields = words(`
  args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe
  resizePolicy resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce
  terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir
`);

/** What can be told offline about a pod template or a patch on one. The API server checks the rest. */
export function checkPodTemplate(template: unknown, place: Place): void {
  checkLabelsAndAnnotations(fieldsAt(template, 'metadata'), place.at('metadata'));
  checkPodSpec(fieldsAt(template, 'spec'), place.at('spec'));
}

export function checkPodSpec(spec: Fields, place: Place): void {
  checkSpelling(spec, podFields, place);
  checkUnique(listAt(spec, 'volumes'), ['name'], place.at('volumes'));
  for (const list of ['containers', 'initContainers']) {
    checkUnique(listAt(spec, list), ['name'], place.at(list));
    listAt(spec, list).forEach((container, index) => {
      const at = place.at(list, index);
      checkSpelling(fieldsAt(container), containerFields, at);
      checkUnique(listAt(container, 'env'), ['name'], at.at('env'));
      checkUnique(listAt(container, 'ports'), ['containerPort', 'protocol'], at.at('ports'));
      checkUnique(listAt(container, 'volumeMounts'), ['mountPath'], at.at('volumeMounts'));
    });
  }
}

/** Only near misses are refused: any other name may be a field of a newer Kubernetes. */
function checkSpelling(fields: Fields, known: string[], place: Place): void {
  for (const key of Object.keys(fields).filter((field) => !known.includes(field))) {
    const hint = suggestion(key, known);
    if (hint !== '') place.at(key).error(`is not a known field${hint}`);
  }
}

/** Server-side apply refuses a list with a repeated key, although `kubectl apply` lets it pass. */
export function checkUnique(items: unknown[], keys: [string, ...string[]], place: Place): void {
  const seen = new Map<string, number>();
  items.forEach((item, index) => {
    if (valueAt(item, keys[0]) === undefined || valueAt(item, '$patch') !== undefined) return;
    const values = keys.map((key) => valueAt(item, key) ?? (key === 'protocol' ? 'TCP' : ''));
    const identity = values
      .map((value) => (typeof value === 'string' ? value : JSON.stringify(value)))
      .join('/');
    const first = seen.get(identity);
    if (first === undefined) seen.set(identity, index);
    else
      place.at(index).error(`repeats ${identity} from line ${place.at(first).origin.line}; keep one of them`);
  });
}
