import { GitError } from '../errors.js';

export function damagedPack(): GitError {
  return new GitError('the remote sent a damaged pack');
}

/** Reads the numbers of git's pack format, and never past the end. */
export class ByteCursor {
  readonly #bytes: Buffer;
  position = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  get atEnd(): boolean {
    return this.position >= this.#bytes.length;
  }

  byte(): number {
    const byte = this.#bytes[this.position++];
    if (byte === undefined) throw damagedPack();
    return byte;
  }

  take(length: number): Buffer {
    if (this.position + length > this.#bytes.length) throw damagedPack();
    return this.#bytes.subarray(this.position, (this.position += length));
  }

  rest(): Buffer {
    return this.#bytes.subarray(this.position);
  }

  /** Seven bits a byte, the lowest first. */
  size(): number {
    let size = 0;
    for (let scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = this.byte();
      size += (byte & 0x7f) * scale;
      if (byte < 0x80) return size;
    }
    throw damagedPack();
  }

  /** Seven bits a byte, the highest first, and each continuation adds one. */
  distance(): number {
    for (let distance = -1; distance < 2 ** 42;) {
      const byte = this.byte();
      distance = (distance + 1) * 128 + (byte & 0x7f);
      if (byte < 0x80) return distance;
    }
    throw damagedPack();
  }

  /** Up to four bytes, the lowest first, of which only those that `present` has a bit for are stored. */
  sparse(present: number): number {
    let value = 0;
    for (let index = 0; index < 4; index++) {
      if (present & (1 << index)) value += this.byte() * 256 ** index;
    }
    return value;
  }
}
