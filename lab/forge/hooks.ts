import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Cases in which Gitea's own hook would start the whole program only to return at once. */
const OWN_PUSH = '[ "$GITEA_INTERNAL_PUSH" = true ] && exit 0';
const NO_PULL_REF = 'case "$1" in refs/pull/*) ;; *) exit 0 ;; esac';

const SHORTCUTS = {
  'pre-receive': [OWN_PUSH],
  update: [OWN_PUSH, NO_PULL_REF],
  'post-receive': [OWN_PUSH],
  'proc-receive': [],
};

/** Git hooks that hand over to each repository's own, except where those do nothing. It makes pushes cheaper. */
export async function writeHooks(folder: string): Promise<void> {
  await mkdir(folder);
  for (const [name, shortcuts] of Object.entries(SHORTCUTS)) {
    // A hook's run is too short to be worth collecting its garbage.
    const script = ['#!/bin/sh', ...shortcuts, `GOGC=off exec "hooks/${name}.d/gitea" "$@"`, ''];
    await writeFile(join(folder, name), script.join('\n'), { mode: 0o755 });
  }
}
