import { z } from 'zod';
import {
  NotFound,
  PairingView,
  declareStream,
  event,
  id,
  type EventOf,
  type Infer,
} from '#libs/contracts';
import { Catalogue, type Aggregate, type Recorded } from '#libs/eventing';
import { ID_PATTERN } from '../principals/ids';

const PAIRING_ID = new RegExp(`^(${ID_PATTERN})_[0-9a-f]{12}$`);

const NewPairing = z.object({
  pairingId: id,
  ...PairingView.pick({ deviceId: true, sender: true, scopes: true, guest: true, issuedBy: true })
    .shape,
  home: z
    .record(z.string(), z.string())
    .describe("The sender is reached here in private. The fields are the channel's own."),
});
export type NewPairing = Infer<typeof NewPairing>;

const SENDER_STREAM = declareStream(
  'sender-<keyed hash of the sender>',
  'It holds the pairings of somebody who writes to one surface. Only a right code begins it.',
  {
    'sender.paired': event('The sender redeemed a pairing code.', NewPairing),
    'sender.unpaired': event('The pairing ended.', {
      pairingId: id,
      deviceId: id,
      reason: z.enum(['revoked', 'replaced']),
    }),
  },
);
export type SenderEvent = EventOf<typeof SENDER_STREAM>;

export interface Pairing extends Pick<NewPairing, 'scopes' | 'guest' | 'issuedBy'> {
  readonly id: string;
  readonly revoked: boolean;
}

/** A sender is somebody who writes to one surface. */
export interface Sender extends Pick<NewPairing, 'deviceId' | 'home'> {
  readonly principalId: string | null;
  readonly pairings: readonly Pairing[];
}

export const senders: Aggregate<Sender, SenderEvent> = {
  category: 'sender',
  foldVersion: 2,
  events: new Catalogue(SENDER_STREAM),
  evolve,
};

function evolve(sender: Sender | undefined, event: Recorded<SenderEvent>): Sender | undefined {
  const pairings = sender?.pairings ?? [];
  if (event.type === 'sender.paired') {
    const { pairingId: id, deviceId, home, scopes, guest, issuedBy } = event.data;
    const pairing = { id, scopes, guest, issuedBy, revoked: false };
    return { principalId: event.principalId, deviceId, home, pairings: [...pairings, pairing] };
  }
  const revoke = (it: Pairing): Pairing =>
    it.id === event.data.pairingId ? { ...it, revoked: true } : it;
  return sender && { ...sender, pairings: pairings.map(revoke) };
}

/** A pairing's id leads to its sender's stream, and is the same whenever its code is. */
export function pairingIdOf(senderId: string, codeId: string): string {
  return `${senderId}_${codeId.slice(0, 12)}`;
}

export function senderIdOf(pairingId: string): string {
  const senderId = PAIRING_ID.exec(pairingId)?.[1];
  if (!senderId) throw new NotFound('pairing');
  return senderId;
}

export function activePairingOf(sender: Sender | undefined): Pairing | undefined {
  return sender?.pairings.find(({ revoked }) => !revoked);
}

/** A sender has one pairing at a time: a new one replaces the old. */
export function pair(sender: Sender | undefined, data: NewPairing): SenderEvent[] {
  if (sender?.pairings.some(({ id }) => id === data.pairingId)) return [];
  const former = activePairingOf(sender);
  const paired: SenderEvent = { type: 'sender.paired', data };
  if (!former) return [paired];
  const replaced = { pairingId: former.id, deviceId: data.deviceId, reason: 'replaced' as const };
  return [{ type: 'sender.unpaired', data: replaced }, paired];
}

export function revokePairing(
  sender: Sender | undefined,
  { principalId, pairingId }: { principalId: string; pairingId: string },
): SenderEvent[] {
  const pairing = sender?.pairings.find(({ id }) => id === pairingId);
  if (!pairing || sender?.principalId !== principalId) throw new NotFound('pairing');
  if (pairing.revoked) return [];
  return [
    { type: 'sender.unpaired', data: { pairingId, deviceId: sender.deviceId, reason: 'revoked' } },
  ];
}
