import { scratchFile } from './scratch';

/** A self-signed one for 127.0.0.1, as text and as files. */
export async function newCertificate() {
  // The library takes long to load, and most test files never need it.
  const { generate } = await import('selfsigned');
  const { cert, private: key } = await generate([{ name: 'commonName', value: 'test' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }],
  });
  return {
    cert,
    key,
    certFile: scratchFile('cert.pem', cert),
    keyFile: scratchFile('key.pem', key),
  };
}

/** Every process under test trusts this one. */
export function trustedCertificate() {
  return JSON.parse(process.env.TEST_CERTIFICATE);
}
