import { Injectable } from '@nestjs/common';
import { shortened } from '#libs/contracts';
import { RateCounters, Streams } from '#libs/eventing';
import { Grants, activePairingOf, derivedId, pair, pairingIdOf, senders } from '#libs/identity';
import { DeploymentKey } from '#libs/settings';
import type { PairedMessage, ReceivedMessage, Rejection } from './message';
import { BadCode, codeIdOf, pairingCodes, redeemCode } from './pairing-code';
import { LOCKED_OUT, NOT_PAIRED } from './reply-texts';
import type { Surface } from './surface';

const HOUR_SECONDS = 60 * 60;
const WRONG_TRIES = 5;
/** Caps the notices sent to unpaired senders, so that nobody can use the bot to send spam. */
const NOTICES_PER_HOUR = 300;

/** Pairs or rejects unpaired senders. Until a code is right, it writes only to rate counters, never to the log. */
@Injectable()
export class SenderAdmission {
  constructor(
    private readonly streams: Streams,
    private readonly grants: Grants,
    private readonly counters: RateCounters,
    private readonly key: DeploymentKey,
  ) {}

  senderIdFor(surface: Surface, channelId: string): string {
    return derivedId(this.key.keyedHash(`sender ${surface.id}`, channelId));
  }

  async isPaired(surface: Surface, channelId: string): Promise<boolean> {
    const { state } = await this.streams.load(senders, this.senderIdFor(surface, channelId));
    return activePairingOf(state) !== undefined;
  }

  async withPairing(received: ReceivedMessage): Promise<PairedMessage | undefined> {
    const { surface, senderId, chatId, place, replyTo: address } = received;
    const pairing = activePairingOf((await this.streams.load(senders, senderId)).state);
    if (!pairing) return undefined;
    const { id, guest: isGuest } = pairing;
    const grant = await this.grants.of({ kind: 'pairing', id, principalId: surface.principalId });
    const isPrivate = place.kind === 'direct' && !isGuest;
    const to = { chatId, deviceId: surface.id, pairingId: id, address, isPrivate };
    return grant.revoked ? undefined : { ...received, grant, isGuest, to };
  }

  async pairedAt({ senderId, to }: PairedMessage): Promise<Date> {
    for await (const { data, at } of this.streams.read(senders, senderId))
      if (data.pairingId === to.pairingId) return new Date(at);
    return new Date();
  }

  async rejectUnpaired(received: ReceivedMessage): Promise<Rejection> {
    const reason = 'Its sender is not paired.';
    if (received.isRecovered || (await this.count(`stranger:${received.senderId}`)) > 1)
      return { reason };
    return this.reject(received, reason, NOT_PAIRED);
  }

  /** Returns undefined if the code has paired the sender. */
  async tryCode(received: ReceivedMessage, code: string): Promise<Rejection | undefined> {
    if (await this.counters.isCounting(`locked out:${received.senderId}`, HOUR_SECONDS))
      return { reason: 'Its sender is locked out of pairing.' };
    try {
      await this.redeem(received, code);
      return undefined;
    } catch (error) {
      if (!(error instanceof BadCode)) throw error;
      return this.rejectWrongCode(received, error.message);
    }
  }

  private async rejectWrongCode(received: ReceivedMessage, notice: string): Promise<Rejection> {
    const { senderId, key } = received;
    const reason = 'Its pairing code is wrong, used or expired.';
    const isRepeat = (await this.count(`wrong code:${senderId} ${key}`)) > 1;
    if (isRepeat) return { reason };
    if ((await this.count(`wrong codes:${senderId}`)) < WRONG_TRIES)
      return this.reject(received, reason, notice);
    await this.count(`locked out:${senderId}`);
    return this.reject(received, reason, `${notice} ${LOCKED_OUT}`);
  }

  private async redeem(received: ReceivedMessage, typed: string): Promise<void> {
    const { surface, senderId, key: messageKey, home } = received;
    const codeId = codeIdOf(surface.id, typed, this.key);
    const { state: code } = await this.streams.load(pairingCodes, codeId);
    if (!code) throw new BadCode();
    const { deviceId, scopes, guest, issuer } = code;
    const held = await this.grants.of(issuer);
    if (!held.manager || !scopes.every((scope) => held.scopes.includes(scope))) throw new BadCode();

    const pairingId = pairingIdOf(senderId, codeId);
    const actor = { kind: 'pairing', id: pairingId };
    const author = { actor, principalId: surface.principalId, correlationId: messageKey };
    await this.streams.decide(pairingCodes, codeId, author, (current, { now }) =>
      redeemCode(current, { pairingId, messageKey, now }),
    );
    const { id, name } = received.sender;
    const sender = { id, name: name && shortened(name, 200) };
    const pairing = { pairingId, deviceId, sender, home, scopes, guest, issuedBy: issuer.id };
    await this.streams.decide(senders, senderId, author, (current) => pair(current, pairing));
  }

  private async reject(
    received: ReceivedMessage,
    reason: string,
    notice: string,
  ): Promise<Rejection> {
    if (received.isRecovered) return { reason };
    const count = await this.count(`notices:${received.surface.id}`);
    return count <= NOTICES_PER_HOUR ? { reason, notice } : { reason };
  }

  private async count(key: string): Promise<number> {
    return (await this.counters.increment(key, HOUR_SECONDS)).count;
  }
}
