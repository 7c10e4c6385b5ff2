import { isList, listAt, valueAt } from '../manifests/data.js';
import { SourceText } from '../manifests/source-text.js';
import { decode } from '../manifests/yaml/decode.js';
import { parseYaml, type YamlDocument } from '../manifests/yaml/parse.js';

export interface InputDocuments {
  source: SourceText;
  /** With the items of a List in its place. */
  documents: YamlDocument[];
  broken: string[];
}

export function inputDocuments(file: string, content: Uint8Array): InputDocuments {
  const source = new SourceText(file, decode(content).text);
  const { documents, broken } = parseYaml(source);
  return { source, documents: documents.flatMap(itemsOf), broken };
}

function itemsOf(document: YamlDocument): YamlDocument[] {
  const { value, outline } = document;
  if (!String(valueAt(value, 'kind')).endsWith('List') || !isList(valueAt(value, 'items'))) return [document];
  const outlines = outline.children?.get('items')?.children;
  return listAt(value, 'items').map((item, index) => ({
    value: item,
    outline: outlines?.get(String(index)) ?? { offset: outline.offset },
  }));
}
