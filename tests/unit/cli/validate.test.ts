import { join } from 'node:path';
import { expect, it } from 'vitest';
import { InvalidInput } from '../../../agent/cli/invalid-input.js';
import { validateCommand } from '../../../agent/cli/validate.js';
import { checkout } from '../manifests/checkout.js';
import { approval, deployment, readObjects, rollout, service, spread } from '../manifests/repository.js';
import { backend, cookie, header, httpRoute, pattern, prefix } from '../traffic/providers/routes.js';
import { runCommand } from './run-command.js';

it('says how many pods each step has, and whether and why it waits', async () => {
  const steps = [
    { replicas: 1 },
    { replicas: '25%', pause: { duration: 90 } },
    { replicas: '50%', pause: { duration: 0 } },
    { replicas: '100%' },
  ];
  const { revision } = readObjects(deployment()).spec;
  const dir = await checkout({
    'app.yaml': [
      deployment(),
      rollout({ steps }),
      spread([{ name: 'common', maxReplicas: 2 }, { name: 'spot' }]),
    ],
    'approvals/web.yaml': approval({ revision }),
  });
  const { stdout, exitCode } = await runCommand(validateCommand(), dir);
  expect(stdout.split('\n')).toEqual([
    `shop/web: revision ${revision}, 10 replicas`,
    '  Rollout gate:',
    '    partition style: new pods replace stable ones',
    '    step 1 (1): 1 of 10 pods, waits for an approval: it has no pause duration (approved)',
    '    step 2 (25%): 3 of 10 pods, waits 90 seconds, or until it is approved',
    '    step 3 (50%): 5 of 10 pods, does not wait: its pause duration is 0 or less',
    '    step 4 (100%): 10 of 10 pods, does not wait: a last step of 100% never does',
    '  Spread: common 2, spot 8',
    '  Approval: approve through step 1',
    '',
    '1 object to apply, 0 errors, 0 warnings',
    '',
  ]);
  expect(exitCode).toBe(0);
});

it("says the style, and which requests reach each step's pods", async () => {
  const matches = [
    { headers: [header()], queryParams: [pattern('user', 'qa.*')], path: prefix('/a') },
    { headers: [cookie('beta')] },
  ];
  const steps = [
    { replicas: 1 },
    { replicas: '100%', traffic: '0%' },
    { replicas: '100%', traffic: '5%', matches, requestHeaderModifier: { remove: ['debug'] } },
    { replicas: '100%', traffic: '100%', pause: { duration: 0 } },
  ];
  const trafficRoutings = [{ service: 'web', gateway: { httpRouteName: 'front' } }];
  const gate = rollout({}, { strategy: { blueGreen: { steps, trafficRoutings } } });
  const dir = await checkout({
    'app.yaml': [deployment(), service(), httpRoute({ backendRefs: [backend()] }), gate],
  });
  const { stdout } = await runCommand(validateCommand(), dir);
  const waits = 'waits for an approval: it has no pause duration';
  expect(stdout.split('\n').slice(2, -3)).toEqual([
    '    blue-green style: new pods run beside the stable ones',
    '    routes Service web through HTTPRoute front',
    `    step 1 (1): 1 beside 10 pods, ${waits}`,
    '      traffic: follows the pod counts',
    `    step 2 (100%): 10 beside 10 pods, ${waits}`,
    '      traffic: none',
    `    step 3 (100%): 10 beside 10 pods, ${waits}`,
    '      traffic: requests with path under /a and header x-canary = yes and query user ~ qa.*; requests with cookie beta = always; 5% of the rest',
    '      headers: remove debug',
    '    step 4 (100%): 10 beside 10 pods, does not wait: its pause duration is 0 or less',
    '      traffic: 100% of the requests',
    '    then all pods',
  ]);
});

it('does not take an approval of another revision for one of this', async () => {
  const { stdout } = await runCommand(
    validateCommand(),
    await checkout({ 'app.yaml': [deployment(), rollout()], 'approvals/web.yaml': approval() }),
  );
  expect(stdout).toContain('but of another revision (abcdef0123)');
  expect(stdout).not.toContain('(approved)');
});

it('passes with warnings', async () => {
  const dir = await checkout({
    'app.yaml': [deployment(), spread([{ name: 'a', maxReplicas: 7 }])],
    'values.yaml': 'a: 1',
  });
  const { stdout, exitCode } = await runCommand(validateCommand(), dir);
  expect(stdout).toMatch(/app\.yaml:\d+:3: warning: /);
  expect(stdout).toContain('Spread: a 7, 3 in no subset');
  expect(stdout).toContain(`Skipped: ${join(dir, 'values.yaml')}`);
  expect(exitCode).toBe(0);
});

it('fails with every error at its place, and says what they hold back', async () => {
  const dir = await checkout({ 'a/app.yaml': deployment({ replicas: 'ten' }), 'b/bad.yaml': 'a: b: c' });
  const { stdout, exitCode } = await runCommand(validateCommand(), dir);
  expect(stdout).toContain(
    `${join(dir, 'a/app.yaml')}:7:3: error: Deployment shop/web: spec.replicas must be`,
  );
  expect(stdout).toContain(`${join(dir, 'b/bad.yaml')}:1:5: error: invalid YAML`);
  expect(stdout).toContain('Withheld: shop/web');
  expect(exitCode).toBe(1);
});

it('cannot run on a folder that does not exist', async () => {
  const error = await runCommand(validateCommand(), join(await checkout({}), 'missing')).catch(
    (thrown) => thrown,
  );
  expect(error.message).toContain('missing does not exist');
  expect(error).not.toBeInstanceOf(InvalidInput);
});
