import type { Deployment, PodTemplate } from '../kube/objects.js';
import { ownershipOf } from '../kube/ownership.js';
import { digest } from '../manifests/digest.js';
import type { Apply } from './custody/desired-deployment.js';

export const RETRY_REFUSED_MS = 10_000;

/** What was last applied to one Deployment. Forgetting it costs one apply that changes nothing. */
export class ApplyLog {
  #applied?: { fingerprint: string; ownership: string };
  #refused?: { fingerprint: string; message: string; retryAt: number };

  #storedTemplate?: string;

  /** Why the API server refuses what git declares. */
  get refusal(): string | undefined {
    return this.#refused?.message;
  }

  /** With `live`, drift counts too. */
  isDue(
    { fingerprint }: Apply,
    live: { deployment: Deployment | undefined } | undefined,
    now: number,
  ): boolean {
    if (this.#refused) return this.#refused.fingerprint !== fingerprint || now >= this.#refused.retryAt;
    if (this.#applied?.fingerprint !== fingerprint) return true;
    return (
      live !== undefined && (!live.deployment || ownershipOf(live.deployment) !== this.#applied.ownership)
    );
  }

  succeeded({ fingerprint }: Apply, result: Deployment): void {
    this.#applied = { fingerprint, ownership: ownershipOf(result) };
    this.#refused = undefined;
  }

  /** Whatever the server makes of the stable template is no drift, even if a webhook adds to it. */
  templateSet(result: Deployment): void {
    this.#storedTemplate = digest(result.spec.template);
  }

  isDrift(template: PodTemplate): boolean {
    return digest(template) !== this.#storedTemplate;
  }

  failed({ fingerprint }: Apply, message: string, now: number): void {
    this.#refused = { fingerprint, message, retryAt: now + RETRY_REFUSED_MS };
  }
}
