import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { ForgeError, type Forge } from '../../agent/forge/forge.js';
import { giteaStage } from './support/gitea-stage.js';
import { startGitHub } from './support/github-stand-in.js';
import { startGitLab } from './support/gitlab-stand-in.js';
import { FIRST_FILES, type Stage } from './support/stage.js';

const STAGES = {
  Gitea: giteaStage,
  'GitHub with a token': () => startGitHub('token'),
  'GitHub as an App': () => startGitHub('app'),
  GitLab: startGitLab,
};

// A fast-forward comes first, while main has not moved.
const STYLES = ['fast-forward-only', 'merge', 'rebase'] as const;
const STEP_BRANCH = 'gitweir/default/step';
const BRANCHES = [
  ...STYLES,
  STEP_BRANCH,
  'moving',
  'env/staging',
  'elsewhere',
  'reviewed',
  'discussed',
  'side',
  'retargeted',
];
/** Puts what follows into a later second on the forge's clock. */
const OVER_A_SECOND_MS = 1100;

const change = (files: Record<string, string | null>) => ({
  message: 'Approve a step',
  files: new Map(
    Object.entries(files).map(([path, text]) => [path, text === null ? null : Buffer.from(text, 'latin1')]),
  ),
});

// The tests of a forge share one repository, because each push to Gitea takes most of a second.
describe.each(Object.entries(STAGES))('%s', (name, start) => {
  let stage: Stage & { faults?: string[] };
  let forge: Forge;
  let first: string;
  let heads: Record<string, string>;

  beforeAll(async () => {
    stage = await start();
    forge = await stage.connect();
    first = (await stage.inspect('main')).sha;
    heads = await stage.pushEach(BRANCHES);
    return stage.stop;
  });
  afterEach(() => expect(stage.faults?.splice(0) ?? []).toEqual([]));

  async function propose(branch: string, base?: string) {
    return { head: heads[branch], number: await stage.open(branch, base) };
  }

  it('knows its own login, and who wrote a commit', async () => {
    expect(await forge.self()).toBe(stage.agent);
    expect(await forge.authorOf(first)).toBe('author');
  });

  it('starts a branch at a commit, over whatever it held, then extends and deletes it', async () => {
    const branch = 'gitweir/default/shop#web';
    await forge.startBranch(branch, first, change({ 'stale.yaml': 'stale' }));
    const written = { 'apps/changed.yaml': 'new', 'approvals/a b#?.yaml': '\x00\xff\r\n' };
    await forge.startBranch(
      branch,
      first,
      change({ ...written, 'apps/removed.yaml': null, 'absent.yaml': null }),
    );
    const started = await stage.inspect(branch);
    expect(started).toMatchObject({ parents: [first], message: 'Approve a step' });
    expect(started.files).toEqual({ 'kept.yaml': FIRST_FILES['kept.yaml'], ...written });
    expect(await forge.authorOf(started.sha)).toBe(stage.agent);

    await forge.extendBranch(branch, change({ 'approvals/a b#?.yaml': 'wider' }));
    expect(await stage.inspect(branch)).toMatchObject({
      parents: [started.sha],
      files: { ...written, 'approvals/a b#?.yaml': 'wider' },
    });

    await forge.deleteBranch(branch);
    await forge.deleteBranch(branch);
    expect(await stage.inspect(branch)).toBeUndefined();
  });

  it.each(STYLES)('traces a commit to its pull request after a %s', async (style) => {
    const { number, head } = await propose(style);
    expect(await forge.pullRequestMergedAs(head)).toBeUndefined();
    const tip = await stage.merge(number, style);

    const merged = await forge.pullRequestMergedAs(tip);
    expect(merged).toMatchObject({
      number,
      state: 'merged',
      author: 'author',
      branch: style,
      mergedBy: 'reviewer',
    });
    // A rebase on GitLab rewrites the branch itself.
    expect(merged.head).toBe(name === 'GitLab' && style === 'rebase' ? tip : head);
    expect(Math.abs(merged.mergedAt - Date.now())).toBeLessThan(600_000);
    expect(await forge.mergeBaseOf(merged)).toBe(first);
    if (head !== tip) expect(await forge.pullRequestMergedAs(head)).toBeUndefined();
  });

  it('traces a squash, and keeps the head as merged when a commit comes just before it, after it, or the branch goes', async () => {
    const { number } = await propose('moving');
    const head = await stage.push('moving', { 'before.yaml': 'new' });
    const tip = await stage.merge(number, 'squash');
    await stage.push('moving', { 'after.yaml': 'new' });
    expect(await forge.pullRequestMergedAs(tip)).toMatchObject({ number, head });
    expect(await forge.pullRequestFrom('moving')).toMatchObject({ number, head, state: 'merged' });
    await forge.deleteBranch('moving');
    expect(await forge.mergeBaseOf(await forge.pullRequestMergedAs(tip))).toBe(first);
    expect(await forge.pullRequestMergedAs(tip)).toMatchObject({
      number,
      head,
      branch: 'moving',
      fromFork: false,
    });
  });

  it("opens, edits and closes pull requests, and finds a branch's newest, but never a fork's", async () => {
    const branch = STEP_BRANCH;
    const head = heads[branch];
    const forked = await stage.openFromFork(branch);
    expect(await forge.pullRequestFrom(branch)).toBeUndefined();
    expect(await forge.openPullRequests()).toContainEqual(
      expect.objectContaining({ number: forked, author: 'reader', branch, fromFork: true }),
    );

    const text = { title: 'Step 1', body: 'Merge to go on.\n\n- [ ] All steps' };
    const opened = await forge.open(branch, text);
    const { number } = opened;
    const url = expect.stringMatching(`^http.*/${number}$`);
    expect(opened).toEqual({
      ...text,
      number,
      url,
      state: 'open',
      author: stage.agent,
      branch,
      head,
      fromFork: false,
    });
    await expect(forge.open(branch, text)).rejects.toThrow(ForgeError);

    const edited = { title: 'Step 2', body: 'Edited.' };
    await forge.edit(opened, edited);
    expect(await forge.pullRequestFrom(branch)).toEqual({ ...opened, ...edited });
    await forge.close(opened);
    expect(await forge.pullRequestFrom(branch)).toEqual({ ...opened, ...edited, state: 'closed' });

    const again = await forge.open(branch, text);
    expect(await forge.pullRequestFrom(branch)).toEqual(again);
    await forge.close(again);
    await forge.deleteBranch(branch);
    for (const connection of [forge, await stage.connect()]) {
      expect(await connection.pullRequestFrom(branch)).toEqual({ ...again, state: 'closed' });
    }
    expect((await forge.openPullRequests()).map((pull) => pull.number)).not.toContain(again.number);
  });

  it('tells which head each review saw, whose counts, and which no longer stand', async () => {
    const { number, head } = await propose('reviewed');
    const pull = await forge.pullRequestFrom('reviewed');
    const lastOf = async (login) =>
      (await forge.reviewsOf(pull)).findLast(({ reviewer }) => reviewer === login);
    await stage.review(number, 'reviewer', 'comment');
    await stage.comment(number, 'reviewer', 'approved this merge request');
    expect(await forge.reviewsOf(pull)).toEqual([]);

    await stage.review(number, 'reader', 'approve');
    await stage.review(number, 'reviewer', 'approve');
    const later = await stage.push('reviewed', { 'unseen.yaml': 'new' });
    const at = expect.toSatisfy((time) => Math.abs(time - Date.now()) < 600_000);
    expect(await forge.reviewsOf(pull)).toEqual([
      { reviewer: 'reader', verdict: 'approved', commit: head, official: false, at },
      { reviewer: 'reviewer', verdict: 'approved', commit: head, official: true, at },
    ]);

    await stage.review(number, 'reviewer', 'requestChanges');
    expect(await lastOf('reviewer')).toMatchObject({ verdict: 'changesRequested', official: true });
    await stage.review(number, 'reviewer', 'approve');
    expect(await lastOf('reviewer')).toMatchObject({ verdict: 'approved', commit: later, official: true });
    await stage.withdrawApproval(number);
    expect(await lastOf('reviewer')).toMatchObject({ verdict: 'dismissed' });
  });

  it('credits no head to a review from before the last change of base branch', async () => {
    const { number, head } = await propose('retargeted');
    const pull = await forge.pullRequestFrom('retargeted');
    const seen = async (of) =>
      Object.fromEntries((await forge.reviewsOf(of)).map(({ reviewer, commit }) => [reviewer, commit]));
    await stage.retarget(number, 'env/staging');
    await stage.retarget(number, 'side');
    await sleep(OVER_A_SECOND_MS);
    await stage.review(number, 'reader', 'approve');
    await stage.comment(number, 'author', 'changed target branch from `side` to `main`');
    expect(await seen(pull)).toStrictEqual({ reader: head });

    // No wait: the review is void whether or not this falls in its second.
    await stage.retarget(number, 'main');
    expect(await seen(pull)).toStrictEqual({ reader: undefined });

    await sleep(OVER_A_SECOND_MS);
    await stage.review(number, 'reviewer', 'approve');
    const merged = await forge.pullRequestMergedAs(await stage.merge(number, 'merge'));
    expect(await seen(merged)).toStrictEqual({ reader: undefined, reviewer: head });
  });

  it('sees only the pull requests into its own branch, and no direct push', async () => {
    const staging = await stage.connect('env/staging');
    const { number } = await propose('elsewhere', 'env/staging');
    expect((await staging.openPullRequests()).map((pull) => pull.number)).toEqual([number]);
    expect((await forge.openPullRequests()).map((pull) => pull.number)).not.toContain(number);
    expect(await staging.pullRequestFrom('elsewhere')).toMatchObject({ number });
    expect(await forge.pullRequestFrom('elsewhere')).toBeUndefined();

    const tip = await stage.merge(number, 'merge');
    expect(await staging.pullRequestMergedAs(tip)).toMatchObject({ number });
    expect(await forge.pullRequestMergedAs(tip)).toBeUndefined();
    expect(await forge.pullRequestMergedAs(first)).toBeUndefined();
  });

  it('lists comments oldest first over several pages, and edits one', async () => {
    const { number } = await propose('discussed');
    const pull = await forge.pullRequestFrom('discussed');
    const listed = async () => (await forge.commentsOn(pull)).map(({ author, body }) => `${author}: ${body}`);
    await forge.comment(pull, 'Plan');
    await stage.comment(number, 'reader', 'Question');
    const [plan] = await forge.commentsOn(pull);
    await stage.review(number, 'reviewer', 'approve');
    await stage.comment(number, 'author', 'Answer');
    expect(await listed()).toEqual([`${stage.agent}: Plan`, 'reader: Question', 'author: Answer']);
    await forge.editComment(pull, plan, 'New plan');
    expect(await listed()).toEqual([`${stage.agent}: New plan`, 'reader: Question', 'author: Answer']);
  });

  it('gives the latest status of each context, however often one is set', async () => {
    expect(await forge.statusesOf(first)).toEqual([]);
    const sync = {
      context: 'gitweir/sync',
      state: 'success',
      description: 'Applied',
      url: 'https://gitweir.invalid/',
    } as const;
    const plan = { context: 'gitweir/plan', state: 'failure', description: 'Invalid' } as const;
    for (const status of [sync, sync, plan]) await forge.setStatus(first, status);
    const steps = [
      ['pending', 'Step 1'],
      ['pending', 'Step 1'],
      ['pending', 'Step 2'],
      ['failure', 'Aborted'],
      ['pending', 'Step 1'],
      ['success', 'Done'],
    ] as const;
    for (const [state, description] of steps) {
      const web = { context: 'gitweir/web', state, description };
      await forge.setStatus(first, web);
      const statuses = await forge.statusesOf(first);
      expect(statuses.toSorted((one, other) => one.context.localeCompare(other.context))).toEqual([
        plan,
        sync,
        web,
      ]);
    }
  });

  it('fails every request once disconnected', async () => {
    const other = await stage.connect();
    other.disconnect();
    await expect(other.openPullRequests()).rejects.toMatchObject({ name: 'ForgeError', status: 0 });
  });
});
