import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findCluster } from '../../../agent/kube/kubeconfig.js';
import { testDirectory } from '../lab/test-directory.js';

async function write(file: string, content: object | string) {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, typeof content === 'string' ? content : JSON.stringify(content));
  return file;
}

function config(name: string, server = `https://${name}.invalid`) {
  return {
    clusters: [{ name, cluster: { server, 'certificate-authority': 'ca.crt' } }],
    users: [{ name, user: { tokenFile: 'token' } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    'current-context': name,
  };
}

describe('finding the cluster', () => {
  it('reads ~/.kube/config, with paths relative to it', async () => {
    const HOME = await testDirectory();
    await write(join(HOME, '.kube/config'), config('home'));
    expect(await findCluster({}, { HOME })).toEqual({
      cluster: { server: 'https://home.invalid', 'certificate-authority': join(HOME, '.kube/ca.crt') },
      user: { tokenFile: join(HOME, '.kube/token') },
    });
  });

  it('merges a KUBECONFIG list: the first file wins, and missing or empty ones are skipped', async () => {
    const folder = await testDirectory();
    const KUBECONFIG = [
      join(folder, 'missing'),
      await write(join(folder, 'empty'), ''),
      await write(join(folder, 'one'), config('a')),
      await write(join(folder, 'two'), config('a', 'https://shadowed.invalid')),
      await write(join(folder, 'three'), config('b')),
    ].join(delimiter);
    expect((await findCluster({}, { KUBECONFIG })).cluster.server).toBe('https://a.invalid');
    expect((await findCluster({ context: 'b' }, { KUBECONFIG })).cluster.server).toBe('https://b.invalid');
    await expect(findCluster({ context: 'c' }, { KUBECONFIG })).rejects.toThrow('no context "c"');
  });

  it("uses a pod's service account only when there is no kubeconfig", async () => {
    const HOME = await testDirectory();
    const env = { HOME, KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '6443' };
    expect(await findCluster({}, env)).toMatchObject({
      cluster: { server: 'https://[::1]:6443' },
      user: { tokenFile: '/var/run/secrets/kubernetes.io/serviceaccount/token' },
    });
    await expect(findCluster({ kubeconfig: join(HOME, 'typo') }, env)).rejects.toThrow('does not exist');
    await write(join(HOME, '.kube/config'), config('home'));
    expect((await findCluster({}, env)).cluster.server).toBe('https://home.invalid');
  });

  it('says so when there is no cluster, and guesses none', async () => {
    await expect(findCluster({}, { HOME: await testDirectory() })).rejects.toThrow(
      /no cluster is configured.*set KUBECONFIG/,
    );
  });

  it('names the line of broken YAML without quoting it', async () => {
    const kubeconfig = await write(join(await testDirectory(), 'broken'), 'token: hunter2\n  oops: [\n');
    await expect(findCluster({ kubeconfig }, {})).rejects.toThrow(/broken: invalid YAML at line 2$/);
  });
});
