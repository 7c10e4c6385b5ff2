import type { WorkingCopy } from '../git-repository.js';

/** Where the demo's repository lives, and what the agent needs to know of that place. */
export interface Host {
  repository: WorkingCopy & { url: string };
  flags: string[];
  env: NodeJS.ProcessEnv;
  /** Present where a person takes over at the first pause. */
  invitation?: string;
}
