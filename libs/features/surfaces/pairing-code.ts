import { z } from 'zod';
import {
  Credential,
  Unauthenticated,
  declareStream,
  event,
  id,
  instant,
  scopes,
  type DataOf,
  type EventOf,
} from '#libs/contracts';
import { Catalogue, type Aggregate } from '#libs/eventing';
import { assertSameRequest, plainCode } from '#libs/identity';
import type { DeploymentKey } from '#libs/settings';
import { messageKey } from './events';

const PAIRING_CODE_STREAM = declareStream(
  'pairing_code-<keyed hash of the code>',
  'It holds one code with which a sender pairs with a surface.',
  {
    'pairing_code.issued': event('A code was issued.', {
      deviceId: id,
      issuer: Credential,
      scopes,
      guest: z.boolean(),
      expiresAt: instant,
    }),
    'pairing_code.redeemed': event('A message spent the code.', { pairingId: id, messageKey }),
  },
);

type PairingCodeEvent = EventOf<typeof PAIRING_CODE_STREAM>;
type Offer = DataOf<PairingCodeEvent, 'pairing_code.issued'>;

export type Terms = Pick<Offer, 'scopes' | 'guest'>;

interface PairingCode extends Offer {
  readonly spentBy: string | null;
}

export const pairingCodes: Aggregate<PairingCode, PairingCodeEvent> = {
  category: 'pairing_code',
  foldVersion: 1,
  events: new Catalogue(PAIRING_CODE_STREAM),
  evolve: (code, event) =>
    event.type === 'pairing_code.issued'
      ? { ...event.data, spentBy: null }
      : code && { ...code, spentBy: event.data.messageKey },
};

/** A code's id is a keyed hash that is valid for one surface only. */
export function codeIdOf(deviceId: string, code: string, key: DeploymentKey): string {
  return key.keyedHash(`pairing ${deviceId}`, plainCode(code));
}

/** A guest never gets a scope for approvals. */
export function termsFor({ scopes, guest }: Terms): Terms {
  return {
    guest,
    scopes: guest ? scopes.filter((scope) => !scope.startsWith('approval.')) : scopes,
  };
}

export function issueCode(issued: PairingCode | undefined, offer: Offer): PairingCodeEvent[] {
  if (!issued) return [{ type: 'pairing_code.issued', data: offer }];
  assertSameRequest(termsFor(issued), termsFor(offer));
  return [];
}

/** The message does not name the cause, because that would help somebody who is guessing. */
export class BadCode extends Unauthenticated {
  constructor() {
    super('That code is wrong, used or expired.');
  }
}

/** Only the message that redeemed a code may redeem it again, which happens after a crash. */
export function redeemCode(
  code: PairingCode | undefined,
  { now, ...data }: { pairingId: string; messageKey: string; now: Date },
): PairingCodeEvent[] {
  if (code?.spentBy === data.messageKey) return [];
  if (code?.spentBy !== null || now >= new Date(code.expiresAt)) throw new BadCode();
  return [{ type: 'pairing_code.redeemed', data }];
}
