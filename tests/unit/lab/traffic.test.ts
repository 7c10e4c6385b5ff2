import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { startLab } from '../../../lab/lab.js';
import { findGatewayCrds } from '../../../lab/traffic/gateway.js';
import { isInLabNetwork, whyNoLabNetwork } from '../../../lab/traffic/network.js';
import { startTraefik } from '../../../lab/traffic/traefik.js';
import setUp from '../../traffic/support/global-setup.js';
import { testDirectory, writeScripts } from './test-directory.js';

const REFUSAL = 'may run only in a network namespace that the lab made';
const log = () => undefined;

function setVariable(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe("outside the lab's network namespace", () => {
  it('pods do not listen', async () => {
    await expect(startLab({ log, podsListen: true })).rejects.toThrow(REFUSAL);
  });

  it('Traefik does not start', async () => {
    await expect(startTraefik({}, { log })).rejects.toThrow(REFUSAL);
  });

  it('a variable left over from another namespace changes nothing', () => {
    setVariable('GITWEIR_LAB_NETWORK', 'net:[1]');
    expect(isInLabNetwork()).toBe(false);
  });

  it('the traffic tests are given a reason to skip', async () => {
    setVariable('CI', undefined);
    const provide = vi.fn();
    await setUp({ provide });
    expect(provide.mock.calls).toEqual([['whyNoNetwork', expect.stringContaining('network namespace')]]);
  });

  it('the traffic tests fail in CI', async () => {
    setVariable('CI', 'true');
    await expect(setUp({})).rejects.toThrow('may not be skipped in CI');
  });
});

describe('the reason for a skip', () => {
  it('quotes an unshare that is refused', async () => {
    const PATH = await writeScripts(await testDirectory(), ['unshare'], 'echo not permitted >&2; exit 1');
    expect(await whyNoLabNetwork({ PATH })).toBe('cannot make a network namespace: not permitted');
  });

  it('names an unshare that is missing', async () => {
    expect(await whyNoLabNetwork({ PATH: await testDirectory() })).toContain('unshare ENOENT');
  });

  it('says why there are no Gateway API CRDs', async () => {
    const folder = await testDirectory();
    expect(findGatewayCrds({ GITWEIR_LAB_GATEWAY_CRDS: folder })).toEqual({ folder });
    expect(findGatewayCrds({}).whyNot).toContain('GITWEIR_LAB_GATEWAY_CRDS names no folder');
    expect(findGatewayCrds({ GITWEIR_LAB_GATEWAY_CRDS: join(folder, 'gone') }).whyNot).toContain(
      'does not exist',
    );
  });
});
