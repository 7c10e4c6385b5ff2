import { printYaml } from '../../../agent/manifests/yaml/print.js';

const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const list = (items: object[]) => ({ apiVersion: 'v1', kind: 'List', items });

/** Flow style with YAML 1.1 scalars. Each map is merged in, and one that came before is an alias. */
function oldStyle(value: unknown, anchors: Map<string, string>): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'off';
  if (Number.isInteger(value)) return `0${(value as number).toString(8)}`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map((item) => oldStyle(item, anchors)).join(', ')}]`;
  const known = anchors.get(JSON.stringify(value));
  if (known) return `*${known}`;
  const members = Object.entries(value).map(([key, member]) => `"${key}": ${oldStyle(member, anchors)}`);
  const anchor = `a${anchors.size}`;
  anchors.set(JSON.stringify(value), anchor);
  return `{<<: &${anchor} {${members.join(', ')}}}`;
}

/** Each writes a file again, from its text or its objects, with the same meaning. */
export const WAYS_TO_SAVE: Record<string, (text: string, objects: object[]) => string | Buffer> = {
  'a byte order mark': (text) => `\uFEFF${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'UTF-16 LE and CRLF': (text) => utf16(text.replaceAll('\n', '\r\n')),
  'UTF-16 BE': (text) => utf16(text).swap16(),
  'empty documents': (text) => `---\n# nothing\n---\n${text}---\n---\n`,
  'a List': (_, objects) => printYaml(list(objects)),
  'a List in JSON': (_, objects) => JSON.stringify(list(objects), null, '\t'),
  'JSON objects in a row': (_, objects) =>
    objects.map((object) => JSON.stringify(object, null, 2)).join('\n'),
  'anchors, merges, octal numbers, yes and off': (_, objects) =>
    objects.map((object) => `---\n${oldStyle(object, new Map())}\n`).join(''),
};
