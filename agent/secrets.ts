import { readFile } from 'node:fs/promises';

/** A secret from the variable `name`, or from the file that `name_FILE` names. A file is read at each call. */
export function secretIn(env: NodeJS.ProcessEnv, name: string): (() => Promise<string>) | undefined {
  const value = env[name];
  const file = env[`${name}_FILE`];
  if (value && file) throw new Error(`set ${name} or ${name}_FILE, not both`);
  if (file) return () => readSecret(file, `${name}_FILE`);
  return value ? () => Promise.resolve(withoutLineEnd(value)) : undefined;
}

async function readSecret(file: string, variable: string): Promise<string> {
  const content = await readFile(file, 'utf8').catch((error: unknown) => {
    // Neither the path nor the cause: the secret itself may have been put in this variable by mistake.
    throw new Error(
      `cannot read the file that ${variable} names: ${(error as NodeJS.ErrnoException).code ?? ''}`,
    );
  });
  const secret = withoutLineEnd(content);
  if (secret === '') throw new Error(`the file that ${variable} names is empty`);
  return secret;
}

function withoutLineEnd(text: string): string {
  return text.replace(/[\r\n]+$/, '');
}
