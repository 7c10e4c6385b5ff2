import { parseRepositoryUrl, type SshLocation } from '../../git/repository-url.js';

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
/** The hosts that serve SSH on port 443. */
const SSH_ALIAS = /^(?:ssh\.(?=github\.com$)|altssh\.(?=gitlab\.com$))/;

export function locateForge(kind: ForgeKind, repository: string, forgeUrl?: string): ForgeLocation {
  const location = parseRepositoryUrl(repository);
  if (location.kind === 'http') return behindHttp(kind, location.url, forgeUrl);
  if (location.kind === 'ssh') return behindSsh(kind, location, forgeUrl);
  return { ...behindHttp(kind, projectPage(forgeUrl, kind)), servesGit: false };
}

function behindHttp(kind: ForgeKind, clone: URL, forgeUrl?: string): ForgeLocation {
  const path = withoutSuffix(clone.pathname);
  const site = forgeUrl ? siteIn(forgeUrl, kind) : siteAround(clone.origin, path, kind);
  const inSite = path.startsWith(`${site.path}/`) ? path.slice(site.path.length) : path;
  const cloud = cloudOf(site.origin, kind);
  return {
    root: rootOf(site, kind),
    project: decodeURIComponent(projectIn(inSite, kind)),
    servesGit: cloud === undefined ? site.origin === clone.origin : cloudOf(clone.origin, kind) === cloud,
  };
}

/** An SSH URL says nothing of the web server's port or sub-path. */
function behindSsh(kind: ForgeKind, { host, path }: SshLocation, forgeUrl?: string): ForgeLocation {
  const name = host.includes(':') ? `[${host}]` : host.replace(SSH_ALIAS, '');
  const site = siteIn(forgeUrl || `https://${name}`, kind);
  return { root: rootOf(site, kind), project: projectIn(withoutSuffix(path), kind), servesGit: false };
}

/** A folder's name is no evidence of a project, so the user names it. */
function projectPage(forgeUrl: string | undefined, kind: ForgeKind): URL {
  const site = forgeUrl ? siteIn(forgeUrl, kind) : undefined;
  if (site && site.path.split('/').length > 2) return new URL(site.origin + site.path);
  throw new Error('with a local --repo, --forge needs the project in --forge-url: https://HOST/OWNER/NAME');
}

function rootOf(site: Site, kind: ForgeKind): string {
  const cloud = cloudOf(site.origin, kind);
  return cloud === undefined ? site.origin + site.path + API_PATHS[kind] : `https://api.${cloud}`;
}

function cloudOf(origin: string, kind: ForgeKind): string | undefined {
  return kind === 'github' ? GITHUB_CLOUD.exec(origin)?.[1] : undefined;
}

function withoutSuffix(path: string): string {
  return path.replace(/(\.git)?\/*$/, '');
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

function projectIn(path: string, kind: ForgeKind): string {
  const names = path.split('/').filter(Boolean);
  if (names.length < 2) throw new Error('with --forge, the repository URL must end in OWNER/NAME');
  return (kind === 'gitlab' ? names : names.slice(-2)).join('/');
}
