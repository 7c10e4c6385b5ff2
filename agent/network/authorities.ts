import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { rootCertificates } from 'node:tls';

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The certificates of `--ca-file`, and those that Node trusts anyway: naming any would switch them off. */
export async function authoritiesWith(file: string, env: NodeJS.ProcessEnv): Promise<string[]> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new Error(`cannot read --ca-file: ${(error as Error).message}`);
  });
  const own = text.match(CERTIFICATE) ?? [];
  if (own.length === 0) throw new Error(`--ca-file ${file} holds no PEM certificate`);
  if (!own.every(isCertificate)) throw new Error(`--ca-file ${file} holds a damaged certificate`);
  // If this one is unreadable, Node has warned of it already.
  const extra = await readFile(env.NODE_EXTRA_CA_CERTS ?? '', 'utf8').catch(() => '');
  return [...rootCertificates, ...(extra.match(CERTIFICATE) ?? []), ...own];
}

function isCertificate(pem: string): boolean {
  try {
    new X509Certificate(pem);
    return true;
  } catch {
    return false;
  }
}
