import type { Release, ReleaseStatus } from '../../../schemas/types/release.js';
import type { Rules } from '../../gates/proof/rules.js';
import type { History } from '../../history/history.js';
import type { Change, Forge, PullRequestText } from '../forge.js';
import type { Scope } from '../scope.js';

export interface Office {
  forge: Forge;
  history: History;
  scope: Scope;
  rules: Rules;
}

export interface Subject {
  release: Release;
  status: ReleaseStatus;
  tip: string;
}

export type Draft = { change: Change; text: PullRequestText } | { problem: string };
