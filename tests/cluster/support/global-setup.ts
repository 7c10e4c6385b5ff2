import { readFile } from 'node:fs/promises';
import type { TestProject } from 'vitest/node';
import { connectLab, startLab, type LabInfo } from '../../../lab/lab.js';
import { installGitweir } from '../../../lab/gitweir.js';

declare module 'vitest' {
  export interface ProvidedContext {
    lab: LabInfo;
  }
}

/** One lab for all cluster tests, which reach it through `inject('lab')`. */
export default async function setUp(project: TestProject) {
  if (process.env.GITWEIR_LAB_INFO) {
    const info = await findRunningLab(process.env.GITWEIR_LAB_INFO);
    await installGitweir(info);
    project.provide('lab', info);
    return undefined;
  }
  const lab = await startLab();
  await installGitweir(lab.info);
  project.provide('lab', lab.info);
  return lab.stop;
}

async function findRunningLab(infoFile: string) {
  try {
    const info: LabInfo = JSON.parse(await readFile(infoFile, 'utf8'));
    await connectLab(info).request('GET', '/readyz');
    return info;
  } catch (error) {
    throw new Error(`GITWEIR_LAB_INFO names ${infoFile}, which describes no running lab`, { cause: error });
  }
}
