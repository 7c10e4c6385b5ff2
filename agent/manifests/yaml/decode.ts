export interface Decoded {
  text: string;
  /** Where the first byte that is not valid in the encoding stands in `text`. */
  invalidAt?: number;
}

/** UTF-8, or UTF-16 with a byte order mark, as PowerShell's `>` writes it. */
export function decode(content: Uint8Array): Decoded {
  const encoding = encodingOf(content);
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(content);
    // Files joined with `cat` carry a mark at the start of each part.
    return { text: text.replace(/(?<=^|\n)\uFEFF/g, '') };
  } catch {
    const text = new TextDecoder(encoding).decode(content);
    return { text, invalidAt: Math.max(0, text.indexOf('\uFFFD')) };
  }
}

function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}
