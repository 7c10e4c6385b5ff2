import { cp, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runGitweir } from '../../../lab/gitweir.js';

const gitweir = (args, env = {}) => runGitweir(args, { kubeconfig: '/nonexistent', env });

async function checkout() {
  const folder = await mkdtemp(join(tmpdir(), 'gitweir-main-test-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await cp('examples/canary-with-spread', folder, { recursive: true });
  return folder;
}

test('a flag can come from its variable, and the command line wins', async () => {
  const env = { GITWEIR_PRINT: 'true', GITWEIR_NAMESPACE: 'from-variable' };
  expect((await gitweir(['install'], env)).stdout).toContain('name: from-variable');
  expect((await gitweir(['install', '--namespace', 'from-flag'], env)).stdout).toContain('name: from-flag');
});

test('a switch whose variable says false stays off', async () => {
  const folder = await checkout();
  const env = { GITWEIR_ALL: 'false', GITWEIR_STEP: '1', GITWEIR_PATH: folder };
  expect(await gitweir(['approve', 'shop/web'], env)).toMatchObject({ code: 0 });
  expect(await readFile(join(folder, 'approvals/shop/web.yaml'), 'utf8')).toContain('step: 1\n');
});

test.each([
  [['run'], '--repo'],
  [['run', '--repo', 'http://127.0.0.1:1/r.git', '--interval', '10'], 'such as 30s'],
  [['run', '--repo', 'http://127.0.0.1:1/r.git', '--name', 'Prod_1'], 'lower-case'],
  [['run', '--repo', 'http://127.0.0.1:1/r.git'], 'KUBECONFIG'],
  [['run', '--repo', 'http://me:hunter2@127.0.0.1:1/r.git'], 'GITWEIR_GIT_'],
  [['stauts'], 'Did you mean status'],
])('%j cannot run, and says why', async (args, advice) => {
  const { code, stderr } = await gitweir(args);
  expect(code).toBe(2);
  expect(stderr).toContain(advice);
  expect(stderr).not.toMatch(/hunter2|\n\s+at /);
});
