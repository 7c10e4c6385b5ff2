import { readdir, readFile, rm } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runCommand } from '../../../lab/command.js';
import { LAB_PROGRAMS } from '../../../lab/lab-info.js';
import { cacheFolder } from '../../../lab/programs/cache.js';
import { providePrograms } from '../../../lab/programs/provide.js';
import { ETCD, KUBERNETES, startReleaseServer } from './release-server.js';
import { testDirectory, writeScripts } from './test-directory.js';

/** A machine with nothing on its PATH but `bin`, which is empty. */
async function setUp() {
  const dir = await testDirectory();
  const { hosts, answers, requests } = await startReleaseServer();
  const [bin, cache] = [join(dir, 'bin'), join(dir, 'cache')];
  const said: string[] = [];
  const provide = (env = {}, platform = 'linux-amd64') =>
    providePrograms(LAB_PROGRAMS, {
      log: (message) => said.push(message),
      env: { PATH: bin, GITWEIR_LAB_CACHE: cache, ...env },
      platform,
      hosts,
    });
  return { dir, bin, cache, hosts, answers, requests, said, provide };
}

const run = async (program: string) => (await runCommand(program, [])).stdout.trim();
const foldersOf = (programs: Record<string, string>) => [...new Set(Object.values(programs).map(dirname))];

describe('finding the programs', () => {
  it('prefers the folder that the user names', async () => {
    const { dir, bin, provide } = await setUp();
    await writeScripts(bin, LAB_PROGRAMS);
    const named = await writeScripts(join(dir, 'named'), LAB_PROGRAMS);
    expect(foldersOf(await provide({ GITWEIR_LAB_BIN: named }))).toEqual([named]);
  });

  it('says what the named folder lacks', async () => {
    const { dir, provide } = await setUp();
    const named = await writeScripts(join(dir, 'named'), ['etcd', 'kube-apiserver', 'kube-scheduler']);
    await expect(provide({ GITWEIR_LAB_BIN: named })).rejects.toThrow(
      `${named} lacks kube-controller-manager, kubectl`,
    );
  });

  it('prefers a complete folder on PATH to an earlier kubectl', async () => {
    const { dir, bin, provide } = await setUp();
    await writeScripts(bin, ['kubectl']);
    const complete = await writeScripts(join(dir, 'complete'), LAB_PROGRAMS);
    expect(foldersOf(await provide({ PATH: bin + delimiter + complete }))).toEqual([complete]);
  });

  it('takes a set that is spread over PATH', async () => {
    const { dir, bin, provide } = await setUp();
    await writeScripts(bin, LAB_PROGRAMS.slice(0, 1));
    const rest = await writeScripts(join(dir, 'rest'), LAB_PROGRAMS.slice(1));
    expect(foldersOf(await provide({ PATH: bin + delimiter + rest }))).toEqual([bin, rest]);
  });

  it('does not mix a lone kubectl on PATH with what it installs', async () => {
    const { bin, provide } = await setUp();
    await writeScripts(bin, ['kubectl']);
    expect(await run((await provide()).kubectl)).toBe('released kubectl');
  });
});

describe('installing from conda-forge', () => {
  it.each(['micromamba', 'mamba', 'conda'])(
    'asks %s for the pinned packages of that channel only',
    async (conda) => {
      const { dir, bin, requests, provide } = await setUp();
      const packaged = await writeScripts(join(dir, 'packaged'), LAB_PROGRAMS, 'echo packaged');
      await writeScripts(
        bin,
        [conda],
        `PATH=/usr/bin:/bin; echo "$@" >'${dir}/args'; mkdir "$4"; cp -R '${packaged}' "$4/bin"`,
      );

      expect(await run((await provide()).etcd)).toBe('packaged');
      expect(await readFile(join(dir, 'args'), 'utf8')).toContain(
        '--override-channels --channel conda-forge etcd kubernetes-server=1.34 kubernetes-client=1.34',
      );
      expect(requests).toEqual([]);
    },
  );

  it('says why that failed, and downloads instead', async () => {
    const { bin, said, provide } = await setUp();
    await writeScripts(bin, ['micromamba'], 'echo nothing provides etcd; exit 1');

    expect(await run((await provide()).etcd)).toBe('released etcd');
    expect(said.join('\n')).toContain('nothing provides etcd');
  });
});

describe("downloading the makers' releases", () => {
  it('gives programs that run, and downloads them once', async () => {
    const { requests, provide } = await setUp();
    const programs = await provide();
    for (const name of LAB_PROGRAMS) expect(await run(programs[name])).toBe(`released ${name}`);

    requests.length = 0;
    expect(await provide()).toEqual(programs);
    expect(requests).toEqual([]);
  });

  it.each([
    {
      fault: 'a changed program',
      path: `${KUBERNETES}/kubectl`,
      answer: 'other',
      error: /kubectl has the checksum/,
    },
    { fault: 'a changed archive', path: '/asset', answer: 'other', error: /tar.gz has the checksum/ },
    {
      fault: 'no checksum',
      path: `${ETCD}/SHA256SUMS`,
      answer: '<html>',
      error: /SHA256SUMS has no checksum/,
    },
    {
      fault: 'a missing file',
      path: `${KUBERNETES}/kubectl`,
      answer: (response) => response.writeHead(404).end(),
      error: /cannot download .*kubectl: HTTP 404/,
    },
    {
      fault: 'a cut download',
      path: `${KUBERNETES}/kubectl`,
      answer: (response) =>
        response.writeHead(200, { 'Content-Length': 1000 }).write('#!', () => response.destroy()),
      error: /cannot download .*kubectl/,
    },
  ])('keeps nothing after $fault, and succeeds the next time', async ({ path, answer, error }) => {
    const { cache, answers, provide } = await setUp();
    const sound = answers.get(path)!;
    answers.set(path, answer);
    await expect(provide()).rejects.toThrow(error);
    expect(await readdir(cache)).toEqual([]);

    answers.set(path, sound);
    expect(await run((await provide()).kubectl)).toBe('released kubectl');
  });

  it('says what to do on a platform without releases', async () => {
    const { requests, provide } = await setUp();
    await expect(provide({}, 'darwin-arm64')).rejects.toThrow(
      /darwin-arm64 of .*kube-apiserver.*Install micromamba/,
    );
    expect(requests).toEqual([]);
  });
});

describe('the cache', () => {
  it('keeps one of several installs at once', async () => {
    const { cache, provide } = await setUp();
    const [first, ...others] = await Promise.all([provide(), provide(), provide()]);

    expect(others).toEqual([first, first]);
    expect(await run(first.etcd)).toBe('released etcd');
    expect(
      (await readdir(cache, { withFileTypes: true })).filter((entry) => entry.isDirectory()),
    ).toHaveLength(1);
  });

  it("gives Traefik an entry of its own, and leaves the control plane's alone", async () => {
    const { cache, hosts, requests, provide } = await setUp();
    const before = await provide();
    requests.length = 0;
    const options = {
      log: () => undefined,
      env: { GITWEIR_LAB_CACHE: cache },
      platform: 'linux-amd64',
      hosts,
    };

    expect(await run((await providePrograms(['traefik'], options)).traefik)).toBe('released traefik');
    expect(await provide()).toEqual(before);
    expect(requests.filter((path) => !path.startsWith('/traefik/'))).toEqual([]);
  });

  it('replaces an entry that has lost a program', async () => {
    const { provide } = await setUp();
    await rm((await provide()).etcd);
    expect(await run((await provide()).etcd)).toBe('released etcd');
  });

  it('follows XDG_CACHE_HOME unless overridden', () => {
    expect(cacheFolder({ XDG_CACHE_HOME: '/xdg' })).toBe('/xdg/gitweir/lab');
    expect(cacheFolder({ XDG_CACHE_HOME: '/xdg', GITWEIR_LAB_CACHE: '/own' })).toBe('/own');
  });
});
