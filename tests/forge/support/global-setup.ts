import type { TestProject } from 'vitest/node';
import { startGitea, type GiteaInfo } from '../../../lab/forge/gitea.js';
import { PAGE_SIZE } from './stage.js';

declare module 'vitest' {
  export interface ProvidedContext {
    gitea: GiteaInfo;
  }
}

/** One Gitea for all forge tests, which reach it through `inject('gitea')`. Each file needs logins of its own. */
export default async function setUp(project: TestProject) {
  const gitea = await startGitea({ pageSize: PAGE_SIZE });
  project.provide('gitea', gitea.info);
  return gitea.stop;
}
