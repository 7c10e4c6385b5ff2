/** Reads SSH's binary encoding (RFC 4251, section 5). Throws if the bytes run out. */
export class WireReader {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  take(length: number): Buffer {
    if (length > this.#rest.length) throw new Error('the key is cut short');
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }

  field(): Buffer {
    return this.take(this.take(4).readUInt32BE());
  }

  text(): string {
    return this.field().toString();
  }

  /** A positive integer, without the zero that keeps its sign. */
  integer(): Buffer {
    const bytes = this.field();
    return bytes[0] === 0 ? bytes.subarray(1) : bytes;
  }

  end(): void {
    if (this.#rest.length > 0) throw new Error('the key has bytes left over');
  }
}

export function wireFields(...fields: (Uint8Array | string)[]): Buffer {
  return Buffer.concat(
    fields.flatMap((field) => {
      const bytes = Buffer.from(field);
      const length = Buffer.alloc(4);
      length.writeUInt32BE(bytes.length);
      return [length, bytes];
    }),
  );
}
