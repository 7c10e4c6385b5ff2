import yaml from 'js-yaml';
import { LIMITS } from '../limits.js';
import type { SourceText } from '../source-text.js';
import { type AliasAllowance, Expander, nestingAdvice } from './expand.js';
import { type Outline, Outliner, templateAdvice, YamlFault } from './outline.js';
import { kubectlSchema } from './scalars.js';
import { splitDocuments } from './split.js';

export interface YamlDocument {
  value: unknown;
  outline: Outline;
}

export interface ParsedFile {
  /** Without the empty ones. */
  documents: YamlDocument[];
  /** The text of each document that could not be parsed. */
  broken: string[];
}

/** Like kubectl, cuts the file into documents first, so that one broken document does not hide the others. */
export function parseYaml(
  source: SourceText,
  allowance: AliasAllowance = { left: LIMITS.aliasGrowth },
): ParsedFile {
  const parsed: ParsedFile = { documents: [], broken: [] };
  const expander = new Expander(source, allowance);
  let base = 0;
  for (const { text, isJson } of splitDocuments(source.text)) {
    try {
      if (!isJson) refuseOddLineBreaks(text, base);
      const documents = load(text, new Outliner(source, base)).filter(({ value }) => value !== null);
      if (documents[1])
        throw new YamlFault(
          'kubectl would drop this document; put --- before it',
          documents[1].outline.offset,
        );
      parsed.documents.push(
        ...documents.map(({ value, outline }) => ({ value: expander.expand(value, outline), outline })),
      );
    } catch (error) {
      const fault = error instanceof yaml.YAMLException ? syntaxFault(error, text, base) : error;
      if (!(fault instanceof YamlFault)) throw fault;
      source.report('error', fault.offset, fault.message);
      parsed.broken.push(text);
    }
    base += text.length;
  }
  return parsed;
}

/** kubectl ends a line at these and js-yaml does not, so the two would read other values. */
function refuseOddLineBreaks(text: string, base: number): void {
  const found = /[\u0085\u2028\u2029]/.exec(text);
  if (!found) return;
  const escape = `\\u${found[0].charCodeAt(0).toString(16).padStart(4, '0')}`;
  throw new YamlFault(
    `this is an invisible line break; remove it, or write ${escape} in double quotes`,
    base + found.index,
  );
}

function load(text: string, outliner: Outliner): YamlDocument[] {
  // A %YAML directive has been cut off from its document, and changes nothing.
  if (text.split(/[\r\n]/).every((line) => /^(?:%YAML .*|\s*(?:#.*)?)$/.test(line))) return [];
  // `json` makes the last of two equal keys win.
  const options = {
    schema: kubectlSchema,
    json: true,
    maxTotalMergeKeys: 1_000_000,
    listener: outliner.listener,
  };
  yaml.loadAll(text, null, options);
  return outliner.documents.map((node) => ({ value: node.value, outline: node }));
}

/** The first two reasons end in a piece of the source, such as a password that starts with `*` or `!`. */
const rewordings: [RegExp, string][] = [
  [/^unidentified alias/, 'this alias has no anchor; put a value that starts with * in quotes'],
  [/\btag\b|!</, 'this tag is unknown or does not fit its value; put a value that starts with ! in quotes'],
  [/^nesting exceeded/, nestingAdvice],
  [/^end of the stream/, 'this does not continue what is above it'],
];

/** Likely causes, by what the failing line or the one before it holds. */
const hints: [RegExp, string][] = [
  [/\{\{/, templateAdvice],
  [/\0/, 'save the file as UTF-8'],
  [/^```/, 'remove the Markdown fence'],
  [/^ *\t/, 'indent with spaces'],
  [/\u00a0/, 'this line or the one before holds a no-break space'],
];

function syntaxFault({ reason, mark }: yaml.YAMLException, text: string, base: number): YamlFault {
  const conflict = /^<{7}(?: |$)/m.exec(text);
  if (conflict) return new YamlFault('this is an unresolved merge conflict', base + conflict.index);
  const position = Math.min(mark.position, text.trimEnd().length);
  const cause = rewordings.find(([pattern]) => pattern.test(reason))?.[1] ?? reason;
  const lines = text.split(/\r\n?|\n/).slice(Math.max(0, mark.line - 1), mark.line + 1);
  const hint = hints.find(([pattern]) => lines.some((line) => pattern.test(line)))?.[1];
  return new YamlFault(`invalid YAML: ${cause}${hint === undefined ? '' : `; ${hint}`}`, base + position);
}
