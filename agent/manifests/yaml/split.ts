export interface Part {
  text: string;
  /** To kubectl this is JSON, in which no other character than CR and LF ends a line. */
  isJson: boolean;
}

/** Cuts a file into its documents as kubectl does: between JSON objects, or else before each `---`. */
export function splitDocuments(text: string): Part[] {
  const objects = leadingJsonObjects(text);
  const rest = text.slice(objects.reduce((length, object) => length + object.length, 0));
  // Anything else after an object, such as `: value`, makes it part of a YAML document.
  const isStream = /^\s*(?:$|---|\{)/.test(rest);
  return [
    ...(isStream ? objects : []).map((object) => ({ text: object, isJson: true })),
    ...(isStream ? rest : text)
      .split(/(?<=[\r\n])(?=---(?:\s|$))/)
      .map((part) => ({ text: part, isJson: false })),
  ];
}

/** As `jq '.items[]'` prints them, with nothing in between. */
function leadingJsonObjects(text: string): string[] {
  const objects: string[] = [];
  const opening = /\s*\{/y;
  for (let start = 0; opening.test(text); opening.lastIndex = start) {
    const object = text.slice(start, endOfObject(text, start));
    if (!isJson(object)) break;
    objects.push(object);
    start += object.length;
  }
  return objects;
}

function endOfObject(text: string, start: number): number {
  let depth = 0;
  let isQuoted = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '\\') at += 1;
    else if (character === '"') isQuoted = !isQuoted;
    else if (isQuoted) continue;
    else if (character === '{') depth += 1;
    else if (character === '}' && --depth === 0) return at + 1;
  }
  return text.length;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
