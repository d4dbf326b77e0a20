import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { TrailTip } from '#libs/contracts';
import { isValidSignature, publicKeyNameOf, signatureOf } from '#libs/contracts/seals';
import { MAX_DEPTH, digestOf } from '#libs/platform/json';
import type { TrailEvent } from './events';

/** An entry of this size still fits into one request when it is escaped as a string. */
export const MAX_ENTRY_BYTES = 448 * 1024;

/** An entry adds four levels to the deepest arguments. */
export const MAX_ENTRY_DEPTH = MAX_DEPTH + 4;

export type Tip = Readonly<TrailTip>;

/** An entry holds the events of one decision. `seq` numbers all of a device's entries from 0. */
export interface Entry extends Tip {
  readonly version: 1;
  readonly at: string;
  readonly events: readonly TrailEvent[];
  readonly prevHash: string | null;
  readonly key: string;
  readonly signature: string;
}

const shape = z.object({
  version: z.literal(1),
  seq: z.int32().min(0),
  at: z.iso.datetime(),
  events: z.array(z.object({ type: z.string(), data: z.object({ runId: z.string() }) })),
  prevHash: z.string().nullable(),
  key: z.string(),
  hash: z.string().regex(/^[0-9a-f]{64}$/),
  signature: z.string(),
});

export function nextSeq(tip: Tip | null): number {
  return tip ? tip.seq + 1 : 0;
}

export function isSameTip(a: Tip, b: Tip): boolean {
  return a.seq === b.seq && a.hash === b.hash;
}

export function entryAfter(
  tip: Tip | null,
  events: readonly TrailEvent[],
  now: Date,
  key: KeyObject,
): Entry {
  const body = {
    version: 1 as const,
    seq: nextSeq(tip),
    at: now.toISOString(),
    events,
    prevHash: tip?.hash ?? null,
    key: publicKeyNameOf(key),
  };
  const hash = digestOf(body);
  return { ...body, hash, signature: signatureOf(messageOf(hash), key) };
}

/** This checks only the form, and neither the hash nor the signature. */
export function isEntry(value: unknown): value is Entry {
  return shape.safeParse(value).success;
}

export function isIntact({ hash, signature, ...body }: Entry): boolean {
  return digestOf(body) === hash && isValidSignature(signature, messageOf(hash), body.key);
}

export function breakBetween(
  tip: Tip | null,
  { seq, prevHash }: Entry,
): 'gap' | 'fork' | undefined {
  if (seq > nextSeq(tip)) return 'gap';
  return seq < nextSeq(tip) || prevHash !== (tip?.hash ?? null) ? 'fork' : undefined;
}

function messageOf(hash: string): string {
  return `throughline trail 1\n${hash}`;
}
