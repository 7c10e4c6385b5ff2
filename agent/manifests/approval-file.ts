import type { ApprovalSpec } from '../../schemas/types/release.js';
import type { SourceFile } from './declaration.js';
import { selectFiles } from './ignore-file.js';
import { IGNORE_FILE, isApprovalPath } from './manifest-path.js';
import { readFiles } from './read-file.js';
import { printYaml } from './yaml/print.js';

export function approvalPath(key: string): string {
  return `approvals/${key}.yaml`;
}

export function approvalText(key: string, spec: ApprovalSpec): string {
  const [namespace, name] = key.split('/');
  const approval = {
    apiVersion: 'gitweir.io/v1alpha1',
    kind: 'Approval',
    metadata: { name, namespace },
    spec,
  };
  // Always in quotes, so that a revision of digits alone stays a string when the file is edited by hand.
  return printYaml(approval).replace(/^( {2}(?:revision|issuedAt): )([^"\n]+)$/gm, '$1"$2"');
}

/** Two files for one workload would cancel each other, and a shared file would lose its other decisions. */
export function rivalFile(files: SourceFile[], key: string): { file: string; advice: string } | undefined {
  const own = { path: approvalPath(key), content: new Uint8Array() };
  if (selectFiles([...files, own]).ignored.includes(own.path))
    return { file: IGNORE_FILE, advice: `ignores ${own.path}, so a decision there would not count` };
  const approvalFiles = selectFiles(files).files.filter(({ path }) => isApprovalPath(path));
  for (const { source, manifests } of readFiles(approvalFiles)) {
    const { file } = source;
    const isOwn = file === approvalPath(key);
    if (!isOwn && manifests.some((manifest) => manifest.key === key))
      return { file, advice: `already holds a decision on ${key}; remove it first` };
    const other = isOwn ? manifests.find((manifest) => manifest.key !== key) : undefined;
    if (other)
      return { file, advice: `also holds a decision on ${other.key}; move that to a file of its own` };
  }
  return undefined;
}
