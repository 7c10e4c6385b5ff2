// Writes schemas/types/*.ts from the JSON Schemas beside this file. With --check it only compares.
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { compile, type JSONSchema } from 'json-schema-to-typescript';
import { format, resolveConfig } from 'prettier';

const folder = import.meta.dirname;

async function typesOf(schemaFile: string): Promise<string> {
  const text = await readFile(join(folder, schemaFile), 'utf8');
  // A `tsType` keyword names a type from agent/kube/objects.ts.
  const borrowed = [...new Set([...text.matchAll(/"tsType": "(\w+)"/g)].map((match) => match[1]))].sort();
  const banner = [
    `// Generated from ${schemaFile} by \`npm run generate\`.`,
    borrowed.length > 0 ? `import type { ${borrowed.join(', ')} } from '../../agent/kube/objects.js';` : '',
  ];
  const source = await compile(JSON.parse(text) as JSONSchema, schemaFile, {
    bannerComment: banner.join('\n'),
    cwd: folder,
    format: false,
    ignoreMinAndMaxItems: true,
  });
  return format(source, { ...(await resolveConfig(import.meta.filename)), parser: 'typescript' });
}

await mkdir(join(folder, 'types'), { recursive: true });
for (const schemaFile of (await readdir(folder)).filter((name) => name.endsWith('.json'))) {
  const target = join(folder, 'types', schemaFile.replace(/\.json$/, '.ts'));
  const types = await typesOf(schemaFile);
  if (!process.argv.includes('--check')) {
    await writeFile(target, types);
  } else if (types !== (await readFile(target, 'utf8').catch(() => ''))) {
    console.error(`${target} is out of date: run \`npm run generate\``);
    process.exitCode = 1;
  }
}
