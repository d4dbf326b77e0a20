import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Streams } from '#libs/eventing';
import type { Issued, Role } from '#libs/protocol';
import { authorOf, type Caller } from '../grant';
import { checkedId } from '../ids';
import { assertMayIssue, mintKey } from '../keys';
import { existingPrincipal, issueKey, principals } from '../principal';

export class IssueKey extends Command<Issued> {
  constructor(
    readonly caller: Caller,
    readonly name: string,
    readonly roles: readonly Role[],
    readonly principalId = caller.credential.principalId,
  ) {
    super();
  }
}

@CommandHandler(IssueKey)
export class IssueKeyHandler implements ICommandHandler<IssueKey> {
  constructor(private readonly streams: Streams) {}

  async execute({ caller, name, roles, principalId }: IssueKey): Promise<Issued> {
    const { key, token } = mintKey(checkedId(principalId, 'principal'), name, roles);
    await this.streams.decide(principals, principalId, authorOf(caller), (state) => {
      const principal = existingPrincipal(state);
      assertMayIssue(caller, roles, principal.scopes);
      return issueKey(principal, key);
    });
    return { id: key.keyId, token };
  }
}
