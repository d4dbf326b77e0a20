import { createHmac } from 'node:crypto';

/** The secret that all nodes of a deployment share. */
export class DeploymentKey {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  /** Tells keys apart, and is safe to store. */
  get fingerprint(): string {
    return this.keyedHash('fingerprint', '');
  }

  /** The purpose keeps a hash made for one use from serving another. */
  keyedHash(purpose: string, text: string): string {
    return createHmac('sha256', this.#secret).update(`${purpose}\n${text}`).digest('hex');
  }

  /** Shows that the sender has the key, without sending it. */
  recoveryProof(nonce: string, at: string): string {
    return this.keyedHash('recovery', `${nonce}\n${at}`);
  }
}
