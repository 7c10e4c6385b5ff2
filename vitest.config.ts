import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      // No unit test mocks a module, so they can share the ones that are slow to load.
      {
        test: {
          name: 'unit',
          isolate: false,
          include: ['tests/{unit,property}/**/*.test.ts'],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'forge',
          isolate: false,
          include: ['tests/forge/**/*.test.ts'],
          globalSetup: ['tests/forge/support/global-setup.ts'],
          testTimeout: 60_000,
          hookTimeout: 180_000,
        },
      },
      {
        test: {
          name: 'cluster',
          include: ['tests/cluster/**/*.test.ts'],
          globalSetup: ['tests/cluster/support/global-setup.ts'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
      {
        // Skipped unless lab/test/main.ts has put vitest into a network namespace.
        test: {
          name: 'traffic',
          include: ['tests/traffic/**/*.test.ts'],
          globalSetup: ['tests/traffic/support/global-setup.ts'],
          setupFiles: ['tests/traffic/support/skip-without-network.ts'],
          testTimeout: 300_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
