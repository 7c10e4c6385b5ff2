import { existsSync } from 'node:fs';
import { readdir, readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, inject, it, onTestFinished, vi } from 'vitest';
import { connectLab, startLab, type LabClient } from '../../lab/lab.js';
import { startProcess } from '../../lab/process.js';
import { processesWith } from '../unit/lab/process-table.js';
import { testDirectory, writeScripts } from '../unit/lab/test-directory.js';

const EVENTUALLY = { timeout: 90_000, interval: 100 };
const info = inject('lab');
const shared = connectLab(info);

/** A new namespace, with its pods as a watch shows them. */
async function setUp(client: LabClient = shared) {
  const { metadata } = await client.request('POST', '/api/v1/namespaces', {
    metadata: { generateName: 'lab-' },
  });
  const namespace: string = metadata.name;
  const podsPath = `/api/v1/namespaces/${namespace}/pods`;
  const pods = new Map();
  onTestFinished(
    await client.watch(podsPath, (type, pod) =>
      type === 'DELETED' ? pods.delete(pod.metadata.name) : pods.set(pod.metadata.name, pod),
    ),
  );

  function stateOf(name: string) {
    const status = pods.get(name)?.status;
    const ready = status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
    return ready ? 'Ready' : (status?.phase ?? 'Absent');
  }

  return {
    namespace,
    podsPath,
    pods,
    stateOf,
    reaches: (name: string, state: string) => expect.poll(() => stateOf(name), EVENTUALLY).toBe(state),
    createPod: (name: string, { image = 'web', annotations = {}, ...spec } = {}) =>
      client.request('POST', podsPath, {
        metadata: { name, annotations },
        spec: { containers: [{ name: 'main', image }], ...spec },
      }),
    annotate: (name: string, annotations: object) =>
      client.request('PATCH', `${podsPath}/${name}`, { metadata: { annotations } }),
    kubectl: (line: string, stdin?: string) =>
      client.kubectl(['--namespace', namespace, ...line.split(' ')], stdin),
  };
}

describe('the control plane', () => {
  it('runs a Deployment behind a Service, and collects its pods when it is deleted', async () => {
    const { pods, kubectl } = await setUp();
    await kubectl('create deployment web --image=web --replicas=3');
    await kubectl('expose deployment web --port=80');
    expect(await kubectl('rollout status deployment/web')).toMatchObject({ code: 0 });

    const endpoints = async () =>
      (await kubectl('get endpointslices -o jsonpath={..addresses[0]}')).stdout.split(' ').sort();
    await expect.poll(endpoints, EVENTUALLY).toHaveLength(3);
    await expect
      .poll(() => [...pods.values()].map((pod) => pod.status.podIP).sort(), EVENTUALLY)
      .toEqual([...new Set(await endpoints())]);

    await kubectl('delete deployment web');
    await expect.poll(() => pods.size, EVENTUALLY).toBe(0);
  });

  it('schedules by the labels of the default nodes', async () => {
    const { pods, createPod, reaches } = await setUp();
    await createPod('web', { nodeSelector: { 'biz.type': 'spot', 'topology.kubernetes.io/zone': 'c' } });
    await reaches('web', 'Ready');
    expect(pods.get('web').spec.nodeName).toBe('spot-c');
  });

  it('enforces RBAC', async () => {
    expect(await shared.kubectl(['auth', 'can-i', 'get', 'secrets', '--as=nobody'])).toMatchObject({
      code: 1,
      stdout: 'no\n',
    });
  });
});

describe('the pretended kubelet', () => {
  it('runs a broken image without making it ready', async () => {
    const { createPod, reaches } = await setUp();
    await createPod('web', { image: 'web:broken' });
    await reaches('web', 'Running');
  });

  it('follows the ready annotation of a live pod', async () => {
    const { createPod, annotate, reaches } = await setUp();
    await createPod('web');
    await reaches('web', 'Ready');
    await annotate('web', { 'lab.gitweir.io/ready': 'false' });
    await reaches('web', 'Running');
    await annotate('web', { 'lab.gitweir.io/ready': null });
    await reaches('web', 'Ready');
  });

  it('keeps a pod pending for its startup time', async () => {
    const { createPod, annotate, reaches, stateOf } = await setUp();
    await createPod('slow', { nodeName: 'spot-a', annotations: { 'lab.gitweir.io/startup-ms': '3600000' } });
    await createPod('quick', { nodeName: 'spot-a' });
    await reaches('quick', 'Ready');
    expect(stateOf('slow')).toBe('Pending');

    await annotate('slow', { 'lab.gitweir.io/startup-ms': '0' });
    await reaches('slow', 'Ready');
  });

  it('waits for a readiness gate', async () => {
    const { podsPath, createPod, reaches } = await setUp();
    await createPod('web', { readinessGates: [{ conditionType: 'example.com/open' }] });
    await reaches('web', 'Running');

    const status = { conditions: [{ type: 'example.com/open', status: 'True' }] };
    await shared.request(
      'PATCH',
      `${podsPath}/web/status`,
      { status },
      'application/strategic-merge-patch+json',
    );
    await reaches('web', 'Ready');
  });
});

describe('the client', () => {
  it("rejects with the server's status and message", async () => {
    await expect(shared.request('GET', '/api/v1/namespaces/absent')).rejects.toMatchObject({
      status: 404,
      message: expect.stringContaining('namespaces "absent" not found'),
    });
  });

  it('starts a watch with what exists', async () => {
    const seen: string[] = [];
    const stop = await shared.watch(
      '/api/v1/namespaces?fieldSelector=metadata.name=default',
      (type, { kind, metadata }) => seen.push(`${type} ${kind} ${metadata.name}`),
    );
    stop();
    expect(seen).toEqual(['ADDED Namespace default']);
  });

  it("lists one user's writes in order, and no reads", async () => {
    const { namespace, kubectl } = await setUp();
    const [user, namesake] = [await shared.createUser('agent'), await shared.createUser('agent')];
    const asUser = (line: string, stdin?: string) =>
      kubectl(`--kubeconfig=${user.kubeconfig} ${line}`, stdin);

    await asUser('create deployment web --image=web --replicas=0');
    await asUser('get deployment web');
    await kubectl(`--kubeconfig=${namesake.kubeconfig} create configmap other`);
    await asUser('scale deployment web --replicas=0');
    await asUser('label deployment web a=b --dry-run=server');
    await asUser('delete deployment web --dry-run=server');
    await asUser('create -f -', 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}');

    const web = { resource: 'deployments', namespace, name: 'web', dryRun: false, code: 200 };
    expect(await shared.writesBy(user.username)).toEqual([
      { ...web, verb: 'create', code: 201 },
      { ...web, verb: 'patch', subresource: 'scale' },
      { ...web, verb: 'patch', dryRun: true },
      { ...web, verb: 'delete', dryRun: true },
      { ...web, verb: 'create', resource: 'configmaps', name: 'other', code: 409 },
    ]);
    expect(await shared.writesBy('lab-system')).toEqual([]);
  });
});

describe("a lab's life", () => {
  it('goes on after an API server restart, and leaves nothing when stopped', async () => {
    const lab = await startLab({ log: () => {}, nodes: [{ name: 'only' }] });
    onTestFinished(lab.stop);
    const { pods, createPod, reaches } = await setUp(connectLab(lab.info));

    await lab.restartApiServer();
    await createPod('web');
    await reaches('web', 'Ready');
    expect(pods.get('web').spec.nodeName).toBe('only');

    await lab.stop();
    await expect.poll(() => processesWith(lab.info.dir), EVENTUALLY).toEqual([]);
    expect(existsSync(lab.info.dir)).toBe(false);
  });

  it('says why a start failed, and leaves nothing', async () => {
    const [bin, temporary] = [await testDirectory(), await testDirectory()];
    const { etcd, ...failing } = info.programs;
    await symlink(etcd, join(bin, 'etcd'));
    await writeScripts(bin, Object.keys(failing), 'echo unknown flag; exit 1');
    vi.stubEnv('GITWEIR_LAB_BIN', bin).stubEnv('TMPDIR', temporary);
    onTestFinished(() => void vi.unstubAllEnvs());

    await expect(startLab({ log: () => {} })).rejects.toThrow(/kube-apiserver exited \(1\).*\nunknown flag/);
    await expect.poll(() => processesWith(join(temporary, 'gitweir-lab')), EVENTUALLY).toEqual([]);
    expect(await readdir(temporary)).toEqual([]);
  });

  it.each([
    { signal: 'SIGINT', exit: { code: 0 } },
    { signal: 'SIGKILL', exit: { signal: 'SIGKILL' } },
  ])('serves other processes until $signal, and leaves nothing', async ({ signal, exit }) => {
    const dir = await testDirectory();
    const owner = startProcess(process.execPath, ['--import', 'tsx', 'lab/main.ts'], {
      logFile: join(dir, 'log'),
      env: { ...process.env, KUBECONFIG: join(dir, 'kubeconfig') },
    });
    onTestFinished(async () => void (await owner.kill()));
    await owner.waitUntil(() => owner.output().includes('Ctrl-C'));
    const own = JSON.parse(await readFile(/GITWEIR_LAB_INFO='(.+)'/.exec(owner.output())![1], 'utf8'));
    expect(await connectLab(own).request('GET', '/readyz')).toBe('ok');
    expect(await processesWith(own.dir)).not.toEqual([]);

    process.kill(owner.pid, signal);
    expect(await owner.exited).toMatchObject(exit);
    await expect.poll(() => processesWith(own.dir), EVENTUALLY).toEqual([]);
    expect(existsSync(own.dir)).toBe(false);
    expect(await readdir(dir)).toEqual(['log']);
  });
});
