import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { test } from './support/scene.js';
import { deploymentOf, STEPS, toYaml, Web } from './support/web.js';

const secret = ({ namespace }, stringData) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'login', namespace },
  stringData,
});

describe.concurrent('looking before a sync', () => {
  test('diff shows changes and releases, but no default, no rewritten quantity and no secret', async ({
    scene,
  }) => {
    const web = new Web(scene);
    const plain = (more) =>
      deploymentOf(scene.namespace, {
        name: 'plain',
        replicas: 0,
        container: { resources: { limits: { cpu: '1000m' } } },
        ...more,
      });
    await web.commit({
      replicas: 2,
      steps: STEPS,
      objects: [secret(scene, { user: 'same', password: 'first' }), plain()],
    });
    await scene.restsAt({ v1: 2 });
    expect(await scene.gitweir('diff')).toMatchObject({ code: 0, stdout: 'Nothing would change.\n' });

    const service = {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'web', namespace: scene.namespace },
      spec: { ports: [{ port: 70_000 }] },
    };
    const objects = [
      secret(scene, { user: 'same', password: 'second' }),
      plain({ strategy: { type: 'Recreate' } }),
      service,
    ];
    for (const [path, text] of Object.entries(web.files({ version: 'v2', objects })))
      if (text !== null) await writeFile(join(scene.repository.workDir, path), text);
    const { code, stdout, stderr } = await scene.gitweir('diff');
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /^Deployment \S+\/web \(web\/deployment.yaml:1\)\nStarts a release of revision \w+ in 3 steps/m,
    );
    expect(stdout).toMatch(/^\+.*web:v2$/m);
    expect(stdout).toMatch(/^\+ +type: Recreate$/m);
    expect(stdout).toMatch(/^\+ +password: \(hidden, changed\)\n +user: \(hidden\)$/m);
    expect(stdout).toContain('3 objects would change.');
    expect(stderr).toMatch(/^web\/objects.yaml:\d+:1: error: Service .*must be between 1 and 65535/);
    for (const value of ['first', 'second'])
      expect(stdout).not.toMatch(new RegExp(`${value}|${btoa(value)}`));
    expect((await scene.get('secrets', 'login')).data.password).toBe(btoa('first'));
  });

  test('run --dry-run reports each commit, and writes nothing', async ({ scene }) => {
    const files = new Web(scene).files({ steps: STEPS });
    const commit = await scene.repository.commit(
      { ...files, 'login.yaml': toYaml(secret(scene, { password: 'first' })) },
      'Start',
    );
    scene.startAgent(['--dry-run']);
    await scene.agent.waitUntil(() => scene.agent.output().includes('"compared"'));
    expect(await scene.agent.stop()).toMatchObject({ code: 0 });

    const lines = scene.agent
      .output()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines).toContainEqual(expect.objectContaining({ msg: 'compared', commit, changes: 3 }));
    expect(lines.flatMap(({ effects = [] }) => effects)).toEqual([
      expect.stringContaining('for the first time'),
    ]);
    expect(scene.agent.output()).not.toMatch(/password: first/);
    expect((await scene.lab.writesBy(scene.user.username)).filter(({ dryRun }) => !dryRun)).toEqual([]);
  });
});
