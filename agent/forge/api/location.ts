import { parseRepositoryUrl } from '../../git/repository-url.js';

export type ForgeKind = 'github' | 'gitlab' | 'gitea';

export interface ForgeLocation {
  /** The API's URL, with no slash at its end. */
  root: string;
  /** `owner/name`, with subgroups between the two on GitLab. */
  project: string;
  /** Git is served from the forge's own origin, so the forge's token may go there too. */
  servesGit: boolean;
}

const API_PATHS = { github: '/api/v3', gitlab: '/api/v4', gitea: '/api/v1' };
/** GitHub's own clouds, whose API has a host to itself. */
const GITHUB_CLOUD = /^https:\/\/(?:api\.|www\.)?(github\.com|[^./]+\.ghe\.com)$/;

export function locateForge(kind: ForgeKind, repository: string, forgeUrl?: string): ForgeLocation {
  const clone = parseRepositoryUrl(repository);
  const path = clone.pathname.replace(/(\.git)?\/*$/, '');
  const site = forgeUrl ? siteIn(forgeUrl, kind) : siteAround(clone.origin, path, kind);
  const project = projectIn(path, site, kind);
  const cloud = kind === 'github' ? GITHUB_CLOUD.exec(site.origin)?.[1] : undefined;
  if (cloud === undefined) {
    return {
      root: site.origin + site.path + API_PATHS[kind],
      project,
      servesGit: site.origin === clone.origin,
    };
  }
  return { root: `https://api.${cloud}`, project, servesGit: GITHUB_CLOUD.exec(clone.origin)?.[1] === cloud };
}

interface Site {
  origin: string;
  /** Empty unless the forge is served under a sub-path. */
  path: string;
}

/** No refusal repeats the text, which may hold a secret. */
function siteIn(text: string, kind: ForgeKind): Site {
  if (text.includes('@')) throw new Error('--forge-url must not hold credentials; set GITWEIR_FORGE_TOKEN');
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
    throw new Error('--forge-url must be an http(s) URL');
  if (/[?#]/.test(text)) throw new Error('--forge-url must not have a query or a fragment');
  const { origin, pathname } = new URL(text);
  return { origin, path: pathname.replace(new RegExp(`(${API_PATHS[kind]})?/*$`), '') };
}

/** On GitLab a sub-path looks like a group, so only --forge-url can name one. */
function siteAround(origin: string, path: string, kind: ForgeKind): Site {
  return { origin, path: kind === 'gitlab' ? '' : path.split('/').slice(0, -2).join('/') };
}

function projectIn(path: string, site: Site, kind: ForgeKind): string {
  const inSite = path.startsWith(`${site.path}/`) ? path.slice(site.path.length) : path;
  const names = inSite.split('/').filter(Boolean);
  if (names.length < 2) throw new Error('with --forge, the repository URL must end in OWNER/NAME');
  return (kind === 'gitlab' ? names : names.slice(-2)).map(decodeURIComponent).join('/');
}
