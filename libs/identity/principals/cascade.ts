import { z } from 'zod';
import {
  earlierVersion,
  event,
  id,
  list,
  type EventDeclaration,
  type Infer,
} from '#libs/contracts';
import type { Actor } from '#libs/eventing';

export interface Issuer {
  readonly kind: 'key' | 'device';
  readonly id: string;
}

/** Says who set a device's push target or delegation, and at which revision. */
export interface Provenance {
  readonly issuer: Issuer | null;
  readonly epoch: number;
}

const Cascade = z.object({
  keep: list(id).describe('These items stay, with all that they issued.'),
  revokerId: id
    .nullable()
    .describe(
      'The revoker stays if it was among the issued. Nobody else vouched for it, so a later revocation takes it.',
    ),
});
export type Cascade = Infer<typeof Cascade>;

const cascadeField = Cascade.nullable().describe(
  'The revocation also takes all that the credential issued. This is null for signing out.',
);

export function revocationEvent<Subject extends Record<string, z.ZodString>>(
  description: string,
  subject: Subject,
): EventDeclaration<z.ZodObject<Subject & { cascade: typeof cascadeField }>> {
  const alone = earlierVersion(
    'It ended its credential alone, so it is read with a null `cascade`.',
    z.object(subject),
    (data) => ({ ...data, cascade: null }),
  );
  return event(description, z.object({ ...subject, cascade: cascadeField }), alone);
}

/** These facts about a key or a device decide whether what it issued is revoked. */
export interface Revocable {
  readonly id: string;
  readonly revoked: boolean;
  readonly issuer: Issuer | null;
  /** Every cascade counts, so a later revocation never brings back what an earlier one took. */
  readonly cascades: readonly Cascade[];
}

/** The server itself and the deployment key cannot be revoked, so they are not issuers. */
export function issuerOf(actor: Actor | null): Issuer | null {
  return actor?.kind === 'key' || actor?.kind === 'device'
    ? { kind: actor.kind, id: actor.id }
    : null;
}

export function issuedBy(actor: Actor | null): Omit<Revocable, 'id'> {
  return { revoked: false, issuer: issuerOf(actor), cascades: [] };
}

export function sparedBy({ keep, revokerId }: Cascade): readonly string[] {
  return revokerId ? [...keep, revokerId] : keep;
}

/** Tells whether the item was revoked with one of its issuers, which are listed nearest first. */
export function isRevokedWithIssuer(itemId: string, issuers: readonly Revocable[]): boolean {
  const path = [itemId];
  for (const { id, cascades } of issuers) {
    if (cascades.some((cascade) => !sparedBy(cascade).some((it) => path.includes(it)))) return true;
    path.push(id);
  }
  return false;
}

/**
 * Returns what a revocation records, or undefined if it would change nothing. A null cascade ends
 * the credential alone. What an earlier revocation was told to keep stays kept.
 */
export function revocationOf(
  { revoked, cascades }: Revocable,
  wanted: Cascade | null,
): { cascade: Cascade | null } | undefined {
  if (!wanted) return revoked ? undefined : { cascade: null };
  const last = cascades.at(-1);
  const cascade = { ...wanted, keep: [...new Set([...(last?.keep ?? []), ...wanted.keep])] };
  const isRepeat = last && sparedBy(last).every((id) => sparedBy(cascade).includes(id));
  return isRepeat ? undefined : { cascade };
}

export function afterRevocation<Holder extends Revocable>(
  holder: Holder,
  cascade: Cascade | null,
): Holder {
  const cascades = cascade ? [...holder.cascades, cascade] : holder.cascades;
  return { ...holder, revoked: true, cascades };
}
