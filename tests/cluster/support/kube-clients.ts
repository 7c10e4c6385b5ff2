import { randomUUID } from 'node:crypto';
import { expect, inject, onTestFinished } from 'vitest';
import { collectionPath, CRDS, NAMESPACES, objectPath } from '../../../agent/kube/resources.js';
import { connectTo } from '../../unit/kube/connect-to.js';
import { startProxy } from '../../unit/kube/loopback.js';

export const EVENTUALLY = { timeout: 60_000, interval: 50 };
export const CONFIG_MAPS = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };

/** A new namespace, a client that goes straight to the lab, and one that goes through a proxy. */
export async function setUpClients() {
  const { server, ca, token } = inject('lab');
  const proxy = await startProxy(server);
  const client = await connectTo({ server, ca, user: { token } });
  const proxied = await connectTo({ server: proxy.url, ca, user: { token } });
  const { metadata } = await client.create(collectionPath(NAMESPACES), {
    metadata: { generateName: 'kube-' },
  });
  const namespace = metadata.name;
  const pathOf = (name: string, resource = CONFIG_MAPS) => objectPath(resource, { name, namespace });

  /** Applies an object that is labelled with the test's namespace. */
  function put(name: string, content = {}, resource = CONFIG_MAPS) {
    const { apiVersion, kind } = resource;
    const object = { apiVersion, kind, metadata: { name, labels: { test: namespace } }, ...content };
    return client.apply(pathOf(name, resource), object);
  }

  const group = `${randomUUID()}.example.com`;
  const widgets = { apiVersion: `${group}/v1`, kind: 'Widget', plural: 'widgets', namespaced: true };

  async function defineWidgets(description = '') {
    const name = `widgets.${group}`;
    const openAPIV3Schema = { type: 'object', description, 'x-kubernetes-preserve-unknown-fields': true };
    await client.apply(objectPath(CRDS, { name }), {
      apiVersion: CRDS.apiVersion,
      kind: CRDS.kind,
      metadata: { name },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets', listKind: 'Drawer' },
        versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
      },
    });
    onTestFinished(() => client.delete(objectPath(CRDS, { name }), {}));
    await expect.poll(() => client.get(collectionPath(widgets)), EVENTUALLY).toBeDefined();
  }

  return { client, proxy, proxied, namespace, pathOf, put, widgets, defineWidgets };
}
