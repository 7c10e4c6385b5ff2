import { inflateSync } from 'node:zlib';
import { mebibytes, TooLargeError } from '../errors.js';
import { Pace } from '../pace.js';
import { ByteCursor, damagedPack } from './byte-cursor.js';
import { type GitObject, ID_BYTES } from './git-object.js';

export interface ObjectSink {
  /** Gives the object's id. */
  add: (object: GitObject) => string;
  get: (id: string) => GitObject | undefined;
}

export interface UnpackLimits {
  maxObjectBytes: number;
  maxTotalBytes: number;
  signal: AbortSignal;
}

/** What an object costs besides its content, so that a limit on bytes also limits the index in memory. */
export const OBJECT_OVERHEAD = 512;

const WHOLE_TYPES = [undefined, 'commit', 'tree', 'blob', 'tag'] as const;
const DELTA_BY_DISTANCE = 6;
const DELTA_BY_ID = 7;

/**
 * In place of the library's indexer, which inflates whatever a pack holds and does not pause meanwhile: a pull
 * request of a few kilobytes could take all memory. Here each size is checked before it is allocated.
 */
export async function unpack(pack: Buffer, sink: ObjectSink, limits: UnpackLimits): Promise<void> {
  const cursor = new ByteCursor(pack);
  if (cursor.take(8).toString('latin1') !== 'PACK\0\0\0\x02') throw damagedPack();
  const count = cursor.take(4).readUInt32BE();
  const idsByPosition = new Map<number, string>();
  const pace = new Pace();
  let total = count * OBJECT_OVERHEAD;

  function admit(size: number): number {
    total += size;
    if (size > limits.maxObjectBytes) throw tooLarge('holds a file of', limits.maxObjectBytes);
    if (total > limits.maxTotalBytes) throw tooLarge('unpacks to', limits.maxTotalBytes);
    return size;
  }

  function readObject(): GitObject {
    const start = cursor.position;
    const head = cursor.byte();
    const kind = (head >> 4) & 7;
    const size = admit((head & 15) + (head & 0x80 ? cursor.size() * 16 : 0));
    const type = WHOLE_TYPES[kind];
    if (type) return { type, content: inflate(cursor, size) };
    const base = sink.get(baseId(kind, start) ?? '');
    if (!base) throw damagedPack();
    return { type: base.type, content: applyDelta(base.content, inflate(cursor, size), admit) };
  }

  function baseId(kind: number, start: number): string | undefined {
    if (kind === DELTA_BY_DISTANCE) return idsByPosition.get(start - cursor.distance());
    return kind === DELTA_BY_ID ? cursor.take(ID_BYTES).toString('hex') : undefined;
  }

  // The pack's checksum is not needed: each object is filed under the hash of what arrived.
  for (let index = 0; index < count; index++) {
    idsByPosition.set(cursor.position, sink.add(readObject()));
    await pace.giveWay();
    limits.signal.throwIfAborted();
  }
}

function inflate(cursor: ByteCursor, size: number): Buffer {
  try {
    const options = { info: true, maxOutputLength: size + 1, chunkSize: Math.max(size + 1, 64) };
    // Node's types do not know what `info` does to the result.
    const { buffer, engine } = inflateSync(cursor.rest(), options) as unknown as {
      buffer: Buffer;
      engine: { bytesWritten: number };
    };
    cursor.position += engine.bytesWritten;
    return buffer;
  } catch {
    throw damagedPack();
  }
}

function applyDelta(base: Buffer, delta: Buffer, admit: (size: number) => number): Buffer {
  const cursor = new ByteCursor(delta);
  if (cursor.size() !== base.length) throw damagedPack();
  const result = Buffer.alloc(admit(cursor.size()));
  let filled = 0;
  while (!cursor.atEnd) {
    const instruction = cursor.byte();
    const piece = instruction & 0x80 ? copiedPiece(base, instruction, cursor) : cursor.take(instruction);
    if (piece.length === 0 || filled + piece.length > result.length) throw damagedPack();
    filled += piece.copy(result, filled);
  }
  if (filled !== result.length) throw damagedPack();
  return result;
}

function copiedPiece(base: Buffer, instruction: number, cursor: ByteCursor): Buffer {
  const start = cursor.sparse(instruction & 15);
  const length = cursor.sparse((instruction >> 4) & 7) || 0x10000;
  return base.subarray(start, start + length);
}

function tooLarge(what: string, limit: number): TooLargeError {
  return new TooLargeError(`the commit ${what} more than ${mebibytes(limit)}`);
}
