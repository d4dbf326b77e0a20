import { createPrivateKey, createPublicKey, sign, verify, type KeyObject } from 'node:crypto';
import { z } from 'zod';
import { envelopeHash } from '#libs/platform/json';
import type { Infer } from '../events/declaration';
import type { EnvelopeView } from '../views/audit';
import { list } from '../views/view';

export { SEAL_STREAM } from '../vocabulary/export';
export const SEAL_TYPE = 'seal.signed';

/** An event has this form in any store, and in a file. */
export type Stored = Omit<EnvelopeView, 'position'>;

const Head = z.object({
  stream: z.string(),
  revision: z.int(),
  hash: z.string(),
  principalId: z
    .string()
    .nullable()
    .describe('This lets an export of one principal be checked for a missing stream.'),
});
export type Head = Infer<typeof Head>;

export const Seal = z.object({
  heads: list(Head),
  key: z.string().describe('This is an Ed25519 public key, in base64url.'),
  nextKey: z
    .string()
    .describe('This key must sign the next seal. It differs from `key` in a rotation.'),
  signature: z.string().describe('This is an Ed25519 signature, in base64url.'),
});
export type Seal = Infer<typeof Seal>;

/** RFC 8410 puts this prefix before the 32 bytes of a private key. */
const PKCS8_PREFIX = '302e020100300506032b657004220420';

export function privateKeyFrom(hexSeed: string): KeyObject {
  return createPrivateKey({
    key: Buffer.from(PKCS8_PREFIX + hexSeed, 'hex'),
    format: 'der',
    type: 'pkcs8',
  });
}

export function publicKeyNameOf(key: KeyObject): string {
  return key.export({ format: 'jwk' }).x ?? '';
}

export function pemOf(name: string): string {
  return publicKeyOf(name).export({ format: 'pem', type: 'spki' }).toString();
}

/** Returns undefined unless the text holds an Ed25519 key. */
export function keyInPem(pem: string): string | undefined {
  try {
    const key = createPublicKey(pem.replace(/^[ \t]+|[ \t]+$/gm, '').replace(/\n+/g, '\n'));
    return key.asymmetricKeyType === 'ed25519' ? publicKeyNameOf(key) : undefined;
  } catch {
    return undefined;
  }
}

export function signatureOf(message: string, key: KeyObject): string {
  return sign(null, Buffer.from(message), key).toString('base64url');
}

export function isValidSignature(signature: string, message: string, key: string): boolean {
  try {
    const bytes = Buffer.from(signature, 'base64url');
    return (
      bytes.toString('base64url') === signature &&
      verify(null, Buffer.from(message), publicKeyOf(key), bytes)
    );
  } catch {
    return false;
  }
}

export function signatureFor(unsigned: Omit<Stored, 'hash'>, key: KeyObject): string {
  return signatureOf(messageOf(unsigned), key);
}

/** Returns the event's seal, if it is signed with the key that it names itself. */
export function signedSealIn(event: Stored): Seal | undefined {
  const seal = Seal.safeParse(event.data).data;
  return seal && isValidSignature(seal.signature, messageOf(event), seal.key) ? seal : undefined;
}

/** The signed message covers the whole envelope, and through `prevHash` every earlier seal. */
function messageOf(event: Omit<Stored, 'hash'>): string {
  const data = { ...(event.data as object), signature: undefined };
  return `throughline seal 1\n${envelopeHash({ ...event, data })}`;
}

function publicKeyOf(x: string): KeyObject {
  return createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
}
