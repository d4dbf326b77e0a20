import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import { Forbidden, Invalid, type RevocationPreview, type Revoked } from '#libs/contracts';
import { Leases, Streams } from '#libs/eventing';
import { revokeDevice, revokeSetting } from '../devices/decisions';
import { decideOnDevice, deviceOf, devices } from '../devices/device';
import { revokePairing, senderIdOf, senders } from '../devices/sender';
import type { Cascade, Issuer } from '../principals/cascade';
import { authorOf, type Caller, type Grant } from '../principals/grant';
import { decideOnPrincipal, revokeKey } from '../principals/principal';
import { IssuedItems, type UnrecordedRevocation } from './issued-items';
import { Revokers, type Revoker } from './revoker';

/**
 * Revokes a key or a device, and with the same event all that it issued. A credential that names
 * itself without `keep` signs out, which takes nothing else.
 */
export class RevokeCredential extends Command<Revoked> {
  constructor(
    readonly caller: Caller,
    readonly target: Issuer,
    readonly keep?: readonly string[],
  ) {
    super();
  }
}

@CommandHandler(RevokeCredential)
export class RevokeCredentialHandler implements ICommandHandler<RevokeCredential> {
  constructor(
    private readonly streams: Streams,
    private readonly revokers: Revokers,
    private readonly issued: IssuedItems,
  ) {}

  async execute(command: RevokeCredential): Promise<Revoked> {
    const { caller, target } = command;
    const revoker = await this.revokers.admit(caller, target);
    const cascade = await this.cascadeFor(command, revoker);
    if (target.kind === 'key') {
      await decideOnPrincipal(this.streams, revoker.principalId, authorOf(caller), (principal) =>
        revokeKey(principal, target.id, cascade),
      );
    } else {
      await decideOnDevice(this.streams, caller, target.id, (it) => revokeDevice(it, cascade));
    }
    return { id: target.id, status: 'revoked' };
  }

  private async cascadeFor(
    { caller: { credential, sharedSince }, target, keep }: RevokeCredential,
    { isSelf, isDescendant, mayKeep }: Revoker,
  ): Promise<Cascade | null> {
    // A shared device may have issued others before, and no longer has the right to remove them.
    if (isSelf && (!keep || sharedSince !== undefined)) return null;
    const revokerId = isDescendant ? credential.id : null;
    const others = keep?.filter((id) => id !== revokerId) ?? [];
    if (others.length === 0) return { keep: [], revokerId };
    if (!mayKeep) {
      throw new Forbidden(
        `This ${credential.kind} falls under the revocation, so it cannot keep anything else. Use an owner's key.`,
      );
    }
    // A mistyped id must not revoke the item that the caller meant to keep.
    const known = new Set((await this.issued.descendantsOf(target.id)).map(({ id }) => id));
    const unknown = others.find((id) => !known.has(id));
    if (unknown !== undefined) {
      throw new Invalid(
        `keep holds ${JSON.stringify(unknown)}, which that ${target.kind} did not issue. Nothing was revoked.`,
      );
    }
    return { keep: others, revokerId };
  }
}

/** Lists what would be revoked with a key or a device, if this caller kept nothing. */
export class PreviewRevocation extends Query<RevocationPreview> {
  constructor(
    readonly caller: Grant,
    readonly target: Issuer,
  ) {
    super();
  }
}

@QueryHandler(PreviewRevocation)
export class PreviewRevocationHandler implements IQueryHandler<PreviewRevocation> {
  constructor(
    private readonly revokers: Revokers,
    private readonly issued: IssuedItems,
  ) {}

  async execute({ caller, target }: PreviewRevocation): Promise<RevocationPreview> {
    const { mayKeep } = await this.revokers.admit(caller, target);
    const items = (await this.issued.descendantsOf(target.id)).flatMap(
      ({ isAtStake, path, ...item }) =>
        isAtStake && !path.includes(caller.credential.id) ? item : [],
    );
    return { items, mayKeep };
  }
}

/**
 * Records on an item's own stream that it was revoked with its issuer. The record has no cascade of
 * its own, since the issuer's revocation already decides what goes and what is kept.
 */
export class RecordRevocation extends Command<void> {
  constructor(readonly item: UnrecordedRevocation) {
    super();
  }
}

@CommandHandler(RecordRevocation)
export class RecordRevocationHandler implements ICommandHandler<RecordRevocation> {
  constructor(
    private readonly streams: Streams,
    private readonly leases: Leases,
  ) {}

  async execute({ item: { id, kind, holderId, principalId } }: RecordRevocation): Promise<void> {
    const author = { actor: this.leases.actor, correlationId: null, causationId: null };
    if (kind === 'key') {
      await decideOnPrincipal(this.streams, principalId, author, (it) => revokeKey(it, id, null));
    } else if (kind === 'pairing') {
      await this.streams.decide(senders, senderIdOf(id), author, (sender) =>
        revokePairing(sender, { principalId, pairingId: id }),
      );
    } else {
      await this.streams.decide(devices, holderId, author, (state) => {
        const device = deviceOf(principalId, state);
        return kind === 'device' ? revokeDevice(device, null) : revokeSetting(device, id);
      });
    }
  }
}
