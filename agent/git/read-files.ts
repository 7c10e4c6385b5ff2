import type { SourceFile } from '../manifests/declaration.js';
import type { CommitTree, Folder } from './commit-tree.js';
import { GitError } from './errors.js';

export interface Selection {
  path: string;
  /** Takes a path relative to `path`. */
  wanted: (path: string) => boolean;
  /** Folders that link to each other can make a small commit list without end. */
  maxEntries: number;
}

const REASONS = {
  missing: 'is a symbolic link to something that is not in the commit',
  outside: 'is a symbolic link that leaves the repository',
  loop: 'is a symbolic link that loops',
  submodule: 'leads into a submodule, which gitweir does not fetch',
};

/** The wanted files under `path`, with links followed. What might be wanted and cannot be read is named. */
export async function readFiles(tree: CommitTree, selection: Selection): Promise<SourceFile[]> {
  const { wanted, maxEntries } = selection;
  const files: SourceFile[] = [];
  let entries = 0;

  async function readFolder(folder: Folder, prefix: string, above: Folder[]): Promise<void> {
    const trail = [...above, folder];
    for (const name of await tree.names(folder)) {
      if (++entries > maxEntries) {
        throw new GitError(`path "${selection.path}" holds more than ${maxEntries} files and folders`);
      }
      const path = prefix + name;
      const target = await tree.resolve(folder, name);
      if (target.type === 'file') {
        if (wanted(path)) files.push({ path, content: await tree.content(target.oid) });
      } else if (target.type !== 'folder') {
        reportUnreadable(path, target.type, target.type === 'submodule');
      } else if (trail.some((visited) => contains(target, visited))) {
        reportUnreadable(path, 'loop', true);
      } else {
        await readFolder(target, `${path}/`, trail);
      }
    }
  }

  function reportUnreadable(path: string, cause: keyof typeof REASONS, isFolder: boolean): void {
    if (wanted(path) || (isFolder && wanted(`${path}/manifest.yaml`))) {
      files.push({ path, content: new Uint8Array(), unreadable: REASONS[cause] });
    }
  }

  await readFolder(await startingFolder(tree, selection.path), '', []);
  return files;
}

async function startingFolder(tree: CommitTree, path: string): Promise<Folder> {
  const target = await tree.resolve(tree.root, path);
  if (target.type === 'folder') return target;
  const problems = { ...REASONS, file: 'is a file, not a folder', missing: 'does not exist' };
  throw new GitError(`path "${path}" ${problems[target.type]} (commit ${tree.root.oid.slice(0, 7)})`);
}

function contains(outer: Folder, inner: Folder): boolean {
  return outer.real.every((segment, depth) => inner.real[depth] === segment);
}
