import { expect, test } from 'vitest';
import { readTrustedKeys } from '../../../agent/git/signatures/trusted-keys.js';
import { approval, image, proverFor, refused, rollout } from '../../support/proofs.js';
import { commitSigned, createSshKey, signHead } from '../../support/signing.js';
import { setUpRemote } from '../git/remote.js';

const key = createSshKey('release-manager');

async function setUp() {
  const { repository } = await setUpRemote();
  const start = await repository.commit({ ...image('v1'), ...rollout() }, 'Start');
  const prove = proverFor({ url: repository.url }, { keys: await readTrustedKeys(key.publicKey, 'keys') });
  return { repository, start, prove, signed: (files) => commitSigned(repository, key, files, 'Signed') };
}

test('a signed approval counts under later unsigned commits, and an unsigned one not under signed ones', async () => {
  const { repository, prove, signed } = await setUp();
  const commit = await signed(approval(1));
  expect(await prove.approval(await repository.commit(image('v2'), 'Bump'))).toMatchObject({
    proof: { by: ['release-manager'], commit },
  });

  const unsigned = await repository.commit(approval(2), 'Widen');
  expect(await prove.approval(await signed(image('v3')))).toEqual(
    refused(`${unsigned.slice(0, 7)} is not signed`),
  );
  const foreign = await commitSigned(repository, createSshKey('stranger'), approval(3), 'Widen');
  expect(await prove.approval(foreign)).toEqual(refused('unknown key'));
});

test('a signed merge, as git pull makes one, vouches for nothing that it brings in', async () => {
  const { repository, start, prove } = await setUp();
  const unsigned = await repository.commit({ ...approval(5), ...rollout(4) }, 'Slip in');
  await repository.git('reset', '--hard', start);
  await repository.git('commit', '--allow-empty', '--message', 'Own work');
  await repository.git('merge', '--no-edit', unsigned);
  const tip = await signHead(repository, key);
  await repository.git('push', 'origin', 'HEAD:main');

  expect(await prove.approval(tip)).toEqual(refused('is not signed'));
  expect(await prove.gates(tip, start)).toEqual(refused('is not signed'));
});

test('every change of the gates since those in force must be signed, and no older than they are', async () => {
  const { repository, start, prove, signed } = await setUp();
  await signed(rollout(2));
  const proven = await signed(rollout(3));
  expect(await prove.gates(proven, start)).toMatchObject({ proof: { commit: proven } });
  expect(await prove.gates(proven, start, Date.now() + 60_000)).toEqual(
    refused('older than the gates in force'),
  );

  const unsigned = await repository.commit(rollout(4), 'Slip in');
  expect(await prove.gates(await signed(rollout(4, 8)), proven)).toEqual(refused(unsigned.slice(0, 7)));
  await repository.commit(rollout(3), 'Revert');
  expect(await prove.gates(await signed({ 'rollout.yaml': null }), proven)).toHaveProperty('proof');
});

test('neither thawing a folder nor deleting a rival file vouches for what was pushed meanwhile', async () => {
  const { repository, start, prove, signed } = await setUp();
  await signed({ 'typo.yaml': 'kind: [' });
  const [file] = Object.values(approval(5));
  const unsigned = await repository.commit(
    { ...rollout(4), ...approval(5), 'approvals/copy.yaml': file },
    'Slip in',
  );
  const tip = await signed({ 'typo.yaml': null, 'approvals/copy.yaml': null });
  expect(await prove.gates(tip, start)).toEqual(refused(unsigned.slice(0, 7)));
  expect(await prove.approval(tip)).toEqual(refused(unsigned.slice(0, 7)));
});

test('an unsigned pause blocks no signed change, and does not become one', async () => {
  const { repository, start, prove, signed } = await setUp();
  await repository.commit(rollout(1, 9, true), 'Pause');
  expect(await prove.gates(await signed(rollout(2, 9, true)), start)).toMatchObject({ leavesPauseOut: true });
});
