import { generate } from 'selfsigned';

export interface Certificate {
  cert: string;
  key: string;
}

/** Self-signed, so a client trusts it by taking `cert` as its certificate authority. */
export async function createLoopbackCertificate(): Promise<Certificate> {
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'gitweir-lab' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [
      { name: 'basicConstraints', cA: true },
      {
        name: 'subjectAltName',
        altNames: [
          { type: 2, value: 'localhost' },
          { type: 7, ip: '127.0.0.1' },
        ],
      },
    ],
  });
  return { cert, key };
}
