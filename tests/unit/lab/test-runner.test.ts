import { expect, it } from 'vitest';
import { selectedProjects, vitestRun } from '../../../lab/test/vitest.js';

it.each([
  { args: [], projects: ['cluster', 'forge', 'traffic', 'unit'] },
  { args: ['tests/traffic/routes.test.ts', '-t', 'weights'], projects: ['traffic'] },
  { args: ['--project', 'unit'], projects: ['unit'] },
  { args: ['no-such-file'], projects: [] },
])('$args selects $projects', async ({ args, projects }) => {
  expect((await selectedProjects(args)).sort()).toEqual(projects);
});

it('keeps a project that the user names out of the run of another', () => {
  const [, args] = vitestRun(['traffic'], ['--project', 'unit', '--project=traffic', 'lab', '--bail=1']);
  expect(args.slice(1)).toEqual(['run', '--project=traffic', 'lab', '--bail=1']);
});
