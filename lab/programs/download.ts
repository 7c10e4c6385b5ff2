import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, mkdir, rename, rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import { messageOf } from '../log.js';
import type { Release } from './catalog.js';

/** Leaves the program at `folder/bin/name`, once the download has matched its published checksum. */
export async function downloadRelease(name: string, release: Release, folder: string): Promise<void> {
  const { url, checksumUrl, member } = release;
  const staging = join(folder, 'staging');
  const download = join(staging, 'download');
  const program = join(folder, 'bin', name);
  await Promise.all([mkdir(staging), mkdir(join(folder, 'bin'), { recursive: true })]);

  const checksums = await get(checksumUrl, (response) => response.text());
  const expected = findChecksum(checksums, posix.basename(url));
  if (!expected) throw new Error(`${checksumUrl} has no checksum for ${posix.basename(url)}`);
  const actual = await get(url, (response) => saveAndHash(response, download));
  if (actual !== expected) throw new Error(`${url} has the checksum ${actual}, but should have ${expected}`);

  if (member) await extract({ file: download, cwd: staging, preserveOwner: false, strict: true }, [member]);
  await rename(member ? join(staging, member) : download, program);
  await chmod(program, 0o755);
  await rm(staging, { recursive: true });
}

async function get(url: string, read: (response: Response) => Promise<string>): Promise<string> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return await read(response);
  } catch (error) {
    // fetch says only "fetch failed" or "terminated", and keeps the reason in `cause`.
    throw new Error(`cannot download ${url}: ${messageOf((error as Error).cause ?? error)}`, {
      cause: error,
    });
  }
}

function findChecksum(list: string, file: string): string | undefined {
  const entries = list.split('\n').map((line) => /^([0-9a-f]{64})(?:\s+\*?(.+))?$/.exec(line.trim()));
  return entries.find((entry) => entry && (entry[2] ?? file) === file)?.[1];
}

async function saveAndHash(response: Response, file: string): Promise<string> {
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(hashed, createWriteStream(file));
  return hash.digest('hex');
}
