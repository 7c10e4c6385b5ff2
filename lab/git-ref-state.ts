import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The files that decide which refs a bare repository shows. Nothing if it is missing or changes under the read. */
export function refState(bareDir: string): string | undefined {
  try {
    const loose = readdirSync(join(bareDir, 'refs'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => join(parentPath, name));
    const others = ['HEAD', 'config', 'packed-refs'].map((name) => join(bareDir, name)).filter(existsSync);
    return JSON.stringify([...loose, ...others].map((file) => [file, readFileSync(file, 'utf8')]));
  } catch {
    return undefined;
  }
}
