import { randomBytes } from 'node:crypto';
import { test as base, expect, inject } from 'vitest';
import { connectLab } from '../../../lab/lab.js';
import { eventually } from '../../cluster/support/eventually.js';
import { deploymentOf, rolling } from '../../cluster/support/web.js';
import { countBy } from '../../support/expected.js';
import { httpRouteOf, ingressOf, POD_PORT, serviceOf } from './routes.js';
import { send, sendMany } from './send.js';

/** The version that answered, or else the status. */
export const answerOf = ({ status, body }) => body?.image.split(':').at(-1) ?? String(status);

/** A namespace and a host name whose objects the test makes itself, with no agent. */
export class Site {
  lab = connectLab(inject('lab'));
  namespace = `site-${randomBytes(4).toString('hex')}`;
  host = `${this.namespace}.test`;

  async kubectl(args, stdin = undefined) {
    const { code, stdout, stderr } = await this.lab.kubectl(['--namespace', this.namespace, ...args], stdin);
    if (code !== 0) throw new Error(stderr);
    return stdout;
  }

  #path({ apiVersion, kind, metadata }) {
    const group = apiVersion === 'v1' ? 'api/v1' : `apis/${apiVersion}`;
    const plural = kind.toLowerCase() + (kind.endsWith('s') ? 'es' : 's');
    return `/${group}/namespaces/${this.namespace}/${plural}/${metadata.name}`;
  }

  async apply(...items) {
    for (const item of items) {
      const path = `${this.#path(item)}?fieldManager=test&fieldValidation=Strict`;
      await this.lab.request('PATCH', path, item, 'application/apply-patch+yaml');
    }
  }

  /** A Deployment and a Service of that name, rolled out. */
  async run(name, version, { replicas = 2, ports = [{ containerPort: POD_PORT }] } = {}) {
    const settings = { name, version, replicas, strategy: rolling(1, 0), container: { ports } };
    const deployment = deploymentOf(this.namespace, settings);
    await this.apply(deployment, serviceOf(this.namespace, name, { app: name }));
    await eventually(async () => {
      const { metadata, status } = await this.lab.request('GET', this.#path(deployment));
      expect(status).toMatchObject({
        observedGeneration: metadata.generation,
        replicas,
        updatedReplicas: replicas,
        availableReplicas: replicas,
      });
    });
  }

  route(via, settings = {}) {
    const routeOf = via === 'ingress' ? ingressOf : httpRouteOf;
    return this.apply(routeOf(this.namespace, { host: this.host, ...settings }));
  }

  /** Runs `web` at v1, and gives a request that reaches it. */
  async serve(via) {
    const request = { host: this.host, via };
    await this.run('web', 'v1');
    await this.route(via);
    await answersWith(request, 'v1');
    return request;
  }
}

export function answersWith(request, answer) {
  return eventually(async () => expect(answerOf(await send(request))).toBe(answer));
}

export async function tally(request, count) {
  return countBy(await sendMany(request, count), answerOf);
}

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from this pattern
  site: async ({}, use) => {
    const site = new Site();
    await site.lab.request('POST', '/api/v1/namespaces', { metadata: { name: site.namespace } });
    await use(site);
    await site.lab.request('DELETE', `/api/v1/namespaces/${site.namespace}`);
  },
});
