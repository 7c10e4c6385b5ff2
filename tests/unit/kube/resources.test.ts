import { describe, expect, it } from 'vitest';
import { collectionPath, DEPLOYMENTS, NAMESPACES, objectPath, PODS } from '../../../agent/kube/resources.js';

describe('API paths', () => {
  it('follow the group and the scope', () => {
    expect(collectionPath(PODS)).toBe('/api/v1/pods');
    expect(collectionPath(DEPLOYMENTS, 'shop')).toBe('/apis/apps/v1/namespaces/shop/deployments');
    expect(objectPath(NAMESPACES, { name: 'shop', namespace: 'ignored' })).toBe('/api/v1/namespaces/shop');
  });

  it('keep a name inside its segment', () => {
    expect(objectPath(PODS, { name: 'a/b?c', namespace: 'x' })).toBe('/api/v1/namespaces/x/pods/a%2Fb%3Fc');
  });

  it.each(['', '.', '..'])('refuse the name "%s", which would address a collection', (name) => {
    expect(() => objectPath(PODS, { name, namespace: 'shop' })).toThrow('not a valid name');
  });

  it('refuse a namespaced object with no namespace', () => {
    expect(() => objectPath(PODS, { name: 'web' })).toThrow('needs a namespace');
  });
});
