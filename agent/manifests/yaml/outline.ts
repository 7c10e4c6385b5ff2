import { type Fields, isFields, isList } from '../data.js';
import type { SourceText } from '../source-text.js';
import { floatTag, mergeTag } from './scalars.js';

/** Where a value and its members are written. A member of a map is located at its key. */
export interface Outline {
  offset: number;
  children?: Map<string, Outline>;
}

/** A fault in the YAML itself. The message never quotes the source, which may be a secret. */
export class YamlFault extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** The part of js-yaml's parser state that its listener needs. */
export interface ParserState {
  position: number;
  kind: string | null;
  tag?: string | null;
  result: unknown;
}

interface Node extends Outline {
  end: number;
  value: unknown;
  isMergeKey: boolean;
  isFloat: boolean;
}

type Entry = [key: Node, value: Node | undefined];

export const templateAdvice = 'this looks like an unrendered template; commit the rendered manifest';

const blank = /(?:\s|#[^\r\n]*)*/y;

/** Follows js-yaml's node events to outline each document, and mends where it differs from kubectl. */
export class Outliner {
  readonly documents: Node[] = [];
  readonly #open: { position: number; nodes: Node[] }[] = [];

  constructor(
    private readonly source: SourceText,
    /** Where the parser's input starts in the file. */
    private readonly base: number,
  ) {}

  readonly listener = (event: 'open' | 'close', state: ParserState): void => {
    if (event === 'open') {
      this.#open.push({ position: state.position, nodes: [] });
      return;
    }
    const { position, nodes } = this.#open.pop() ?? { position: 0, nodes: [] };
    const node: Node = {
      offset: this.#skipBlank(this.base + position),
      end: this.base + state.position,
      value: state.result,
      isMergeKey: state.tag === mergeTag,
      isFloat: state.tag === floatTag,
    };
    node.children = this.#childrenOf(state, nodes);
    (this.#open.at(-1)?.nodes ?? this.documents).push(node);
  };

  #childrenOf({ kind, result }: ParserState, nodes: Node[]): Outline['children'] {
    // The parser first tries every node as the key of a block map, and so reports it twice.
    if (nodes.length === 1 && nodes[0]?.value === result) return nodes[0]?.children;
    if (kind === 'sequence' && isList(result)) return itemsOf(result, nodes);
    return kind === 'mapping' && isFields(result) ? this.#membersOf(result, nodes) : undefined;
  }

  #membersOf(fields: Fields, nodes: Node[]): Outline['children'] {
    const members = new Map<string, Outline>();
    const entries = this.#entriesOf(nodes);
    for (const [key, value] of entries) {
      checkKey(key);
      if (key.isMergeKey) continue;
      const earlier = members.get(String(key.value));
      if (earlier !== undefined) this.#reportRepeat(key, earlier);
      members.set(String(key.value), { offset: key.offset, children: value?.children });
    }
    if (entries.some(([key]) => key.isMergeKey)) this.#mergeInOrder(fields, entries);
    return members;
  }

  #entriesOf(nodes: Node[]): Entry[] {
    const entries: Entry[] = [];
    const rest = nodes.values();
    for (const key of rest) {
      const hasValue = this.source.text[this.#skipBlank(key.end)] === ':';
      if (hasValue || key.value !== null) entries.push([key, hasValue ? rest.next().value : undefined]);
    }
    return entries;
  }

  #reportRepeat(key: Node, earlier: Outline): void {
    const repeat = `this key repeats the one on line ${this.source.originAt(earlier.offset).line}`;
    // Two objects run together: taking the last, as kubectl does, would lose the first without a trace.
    if (this.#open.length === 0 && (key.value === 'apiVersion' || key.value === 'kind')) {
      throw new YamlFault(`${repeat}; is a --- missing between two objects?`, key.offset);
    }
    this.source.report('warning', key.offset, `${repeat}; the last one counts, as with kubectl`);
  }

  /** kubectl lets `<<` overwrite the keys before it; the YAML standard and js-yaml do not. */
  #mergeInOrder(fields: Fields, entries: Entry[]): void {
    const written = new Set<string>();
    for (const [key, node] of entries) {
      const value = node?.value ?? null;
      const members = key.isMergeKey ? mergedMembers(value) : [[String(key.value), value] as const];
      if (key.isMergeKey && members.some(([name]) => written.has(name))) {
        this.source.report(
          'warning',
          key.offset,
          '<< overwrites a key above it, as with kubectl; put << first',
        );
      }
      if (!key.isMergeKey) written.add(String(key.value));
      for (const [name, member] of members) Object.defineProperty(fields, name, { value: member });
    }
  }

  #skipBlank(offset: number): number {
    blank.lastIndex = offset;
    return blank.test(this.source.text) ? blank.lastIndex : offset;
  }
}

function checkKey({ value, isFloat, offset }: Node): void {
  if (typeof value === 'object' && value !== null) throw new YamlFault(templateAdvice, offset);
  // kubectl rounds such a key to 32 bits, and soon turns to an exponent.
  if (isFloat && !/^-?(?!0\.0000)(?:\d{1,6}|[\d.]{1,7}(?<=\.\d+))$/.test(String(value)))
    throw new YamlFault('kubectl would rewrite this key as another number; put it in quotes', offset);
}

/** Of several merged maps the first wins, so it comes last. */
function mergedMembers(value: unknown): [string, unknown][] {
  return (isList(value) ? value.toReversed() : [value])
    .filter(isFields)
    .flatMap((map) => Object.entries(map));
}

/** An empty item has no node, so nodes are matched to items by value. */
function itemsOf(items: unknown[], nodes: Node[]): Outline['children'] {
  const children = new Map<string, Outline>();
  for (const [index, item] of items.entries()) {
    const node = nodes[children.size];
    if (node !== undefined && Object.is(node.value, item)) children.set(String(index), node);
  }
  return children;
}
