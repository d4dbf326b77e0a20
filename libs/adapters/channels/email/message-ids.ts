import type { DeploymentKey } from '#libs/settings';
import { normalized, type Original } from './copies';

const OURS = /^<(\w+)\.([\da-f]{16})([\da-f]{16})\.(\d+)[.@]/;

/**
 * A reply repeats the Message-ID of our mail. So that id proves that the mail was ours, holds the
 * length and a keyed hash of its text, and names the approval that it asks for.
 */
export class MessageIds {
  constructor(
    private readonly key: DeploymentKey,
    private readonly ownAddress: string,
  ) {}

  of({ key, text, approvalId }: { key: string; text: string; approvalId?: string }): string {
    const original = normalized(text);
    const hashes = this.hash(key) + this.hash(key, original);
    const name = [key, hashes, original.length, approvalId ?? []].flat().join('.');
    return `<${name}@${this.ownAddress.split('@')[1] ?? ''}>`;
  }

  /** Returns undefined unless we made that id. */
  keyIn(messageId: string): string | undefined {
    const [, key = '', proof] = OURS.exec(messageId) ?? [];
    return proof === this.hash(key) ? key : undefined;
  }

  originalOf(messageId: string): Original | undefined {
    const key = this.keyIn(messageId);
    if (key === undefined) return undefined;
    const [ofText, length] = OURS.exec(messageId)?.slice(3) ?? [];
    return { length: Number(length), matches: (text) => this.hash(key, text) === ofText };
  }

  private hash(key: string, text = ''): string {
    return this.key.keyedHash(`message id ${key}`, text).slice(0, 16);
  }
}

export function approvalIn(messageIds: readonly string[]): string | undefined {
  return /\.(apr_\w+)@/.exec(messageIds.join())?.[1];
}
