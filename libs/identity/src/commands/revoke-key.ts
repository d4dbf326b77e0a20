import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { NotFound, Streams } from '#libs/eventing';
import type { Revoked } from '#libs/protocol';
import { authorOf, type Caller } from '../grant';
import { checkedId } from '../ids';
import { KeyOwners } from '../keys';
import { existingPrincipal, principals, revokeKey } from '../principal';

export class RevokeKey extends Command<Revoked> {
  constructor(
    readonly caller: Caller,
    readonly keyId: string,
  ) {
    super();
  }
}

@CommandHandler(RevokeKey)
export class RevokeKeyHandler implements ICommandHandler<RevokeKey> {
  constructor(
    private readonly streams: Streams,
    private readonly owners: KeyOwners,
  ) {}

  async execute({ caller, keyId }: RevokeKey): Promise<Revoked> {
    const principalId = await this.owners.principalOf(checkedId(keyId, 'key'));
    if (principalId === undefined) throw new NotFound('key');
    await this.streams.decide(principals, principalId, authorOf(caller), (principal) =>
      revokeKey(existingPrincipal(principal), keyId),
    );
    return { id: keyId, status: 'revoked' };
  }
}
