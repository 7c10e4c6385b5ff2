import { readFile } from 'node:fs/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Rules } from '../gates/proof/rules.js';
import { digest } from '../manifests/digest.js';

export interface ForgeFlags {
  forge?: 'github' | 'gitlab' | 'gitea';
  forgeUrl?: string;
  planForks?: boolean;
  minReviews?: number;
  approvers?: string[];
  excludeChangeAuthor?: boolean;
  trustedKeys?: string;
}

export function withForgeOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--forge <kind>', 'open pull requests and set commit statuses').choices([
        'github',
        'gitlab',
        'gitea',
      ]),
    )
    .option('--forge-url <url>', "the forge's address, if it does not follow from --repo")
    .option('--plan-forks', 'comment on pull requests from forks too')
    .option(
      '--min-reviews <n>',
      'count only what came by a merged pull request with this many reviews',
      count,
    )
    .option('--approvers <logins>', 'count only the reviews of these users, separated by commas', logins)
    .option('--exclude-change-author', 'count no review by an author of the change that is being released')
    .option('--trusted-keys <file>', 'count only what is signed by one of these SSH or OpenPGP keys');
}

/** A flag that would guard nothing is refused, since whoever set it believes that it does. */
export async function rulesOf(flags: ForgeFlags): Promise<Rules> {
  const { approvers = [], excludeChangeAuthor = false, trustedKeys } = flags;
  const minReviews = flags.minReviews ?? Math.min(1, approvers.length);
  refuseWithoutForge(flags, minReviews);
  if (minReviews === 0 && (approvers.length > 0 || excludeChangeAuthor))
    throw new Error(
      `${excludeChangeAuthor ? '--exclude-change-author' : '--approvers'} needs --min-reviews of 1 or more`,
    );
  if (approvers.length > 0 && minReviews > approvers.length)
    throw new Error(`--min-reviews ${minReviews} can never be met by ${approvers.length} --approvers`);

  const { keys, text } = trustedKeys === undefined ? {} : await keysIn(trustedKeys);
  const settings = { minReviews, approvers, excludeChangeAuthor };
  return { ...settings, keys, fingerprint: digest([settings, text]) };
}

function refuseWithoutForge({ forge, forgeUrl, planForks, approvers }: ForgeFlags, minReviews: number): void {
  const given = {
    '--forge-url': forgeUrl !== undefined,
    '--plan-forks': planForks === true,
    '--approvers': approvers !== undefined,
    '--min-reviews': minReviews > 0,
  };
  const [flag] = Object.entries(given).find(([, isGiven]) => isGiven) ?? [];
  if (flag !== undefined && forge === undefined)
    throw new Error(`${flag} needs --forge github, gitlab or gitea`);
}

async function keysIn(file: string): Promise<{ keys?: Rules['keys']; text?: string }> {
  const { readTrustedKeys } = await import('../git/signatures/trusted-keys.js');
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new Error(`cannot read --trusted-keys: ${(error as Error).message}`);
  });
  return { keys: await readTrustedKeys(text, file), text };
}

function count(text: string): number {
  if (/^\d{1,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number below 100.');
}

function logins(text: string, earlier: string[] = []): string[] {
  const names = text
    .split(/[\s,]+/)
    .filter((name) => name !== '')
    .map((name) => name.replace(/^@/, '').toLowerCase());
  if (names.length === 0 || names.some((name) => !/^[\w.-]+(\[bot\])?$/.test(name)))
    throw new InvalidArgumentError('Give the logins of users, separated by commas. Teams are not looked up.');
  return [...new Set([...earlier, ...names])].sort();
}
