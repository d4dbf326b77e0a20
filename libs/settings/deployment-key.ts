import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { redactorOf, type Redact } from './secrets';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** All nodes of a deployment share this secret. */
export class DeploymentKey {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  /** Makes a function that takes this key and other secrets out of a text, without giving the key away. */
  redactorWith(others: readonly string[]): Redact {
    return redactorOf([this.#secret, ...others]);
  }

  /** The fingerprint tells keys apart, and is safe to store. */
  get fingerprint(): string {
    return this.keyedHash('fingerprint', '');
  }

  /** The purpose keeps a hash made for one use from serving another. */
  keyedHash(purpose: string, text: string): string {
    return createHmac('sha256', this.#secret).update(`${purpose}\n${text}`).digest('hex');
  }

  /** Decrypting needs the same purpose, so that a text stored for one use serves no other. */
  encrypt(purpose: string, text: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.keyFor(purpose), nonce);
    const parts = [nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()];
    return Buffer.concat(parts).toString('base64url');
  }

  decrypt(purpose: string, encrypted: string): string {
    const bytes = Buffer.from(encrypted, 'base64url');
    const cipher = createDecipheriv(CIPHER, this.keyFor(purpose), bytes.subarray(0, NONCE_BYTES));
    cipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const body = bytes.subarray(NONCE_BYTES, -TAG_BYTES);
    return Buffer.concat([cipher.update(body), cipher.final()]).toString();
  }

  /** Shows that the sender has the key, without sending it. */
  recoveryProof(nonce: string, at: string): string {
    return this.keyedHash('recovery', `${nonce}\n${at}`);
  }

  private keyFor(purpose: string): Buffer {
    return Buffer.from(this.keyedHash('encryption', purpose), 'hex');
  }
}
