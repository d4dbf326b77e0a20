import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  Forbidden,
  Invalid,
  commonScopes,
  isChannel,
  type PairingCode,
  type Revoked,
} from '#libs/contracts';
import { Streams } from '#libs/eventing';
import {
  assertActive,
  assertHolds,
  authorOf,
  codeFor,
  loadDevice,
  revokePairing,
  senderIdOf,
  senders,
  type Caller,
} from '#libs/identity';
import { DeploymentKey, Limits } from '#libs/settings';
import { codeIdOf, issueCode, pairingCodes, termsFor, type Terms } from '../pairing-code';

export class IssuePairingCode extends Command<PairingCode> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
    readonly terms: Terms,
    readonly idempotencyKey?: string,
  ) {
    super();
  }
}

@CommandHandler(IssuePairingCode)
export class IssuePairingCodeHandler implements ICommandHandler<IssuePairingCode> {
  constructor(
    private readonly streams: Streams,
    private readonly key: DeploymentKey,
    private readonly limits: Limits,
  ) {}

  async execute(command: IssuePairingCode): Promise<PairingCode> {
    const { caller, deviceId, terms: asked, idempotencyKey } = command;
    const { credential: issuer } = caller;
    const surface = await loadDevice(this.streams, issuer.principalId, deviceId);
    if (!isChannel(surface.kind))
      throw new Invalid(
        `A device of kind ${surface.kind} is not a surface, so it cannot be paired with.`,
      );
    assertActive(surface, 'be paired with');
    assertHolds(caller, { scopes: asked.scopes });
    const terms = termsFor({ ...asked, scopes: commonScopes(asked.scopes) });
    const beyond = terms.scopes.filter((scope) => !surface.scopes.includes(scope));
    if (beyond.length > 0)
      throw new Forbidden(
        `A pairing cannot have more scopes than its surface, which lacks ${beyond.join(', ')}.`,
      );

    const code = codeFor(`pairing ${deviceId}`, issuer, idempotencyKey, this.key);
    const expiresAt = new Date(Date.now() + this.limits.pairingTtlSeconds * 1000).toISOString();
    const codeId = codeIdOf(deviceId, code, this.key);
    const { state } = await this.streams.begin(pairingCodes, codeId, authorOf(caller), (issued) =>
      issueCode(issued, { deviceId, issuer, ...terms, expiresAt }),
    );
    return { code, ...terms, expiresAt: state?.expiresAt ?? expiresAt };
  }
}

export class RevokePairing extends Command<Revoked> {
  constructor(
    readonly caller: Caller,
    readonly pairingId: string,
  ) {
    super();
  }
}

@CommandHandler(RevokePairing)
export class RevokePairingHandler implements ICommandHandler<RevokePairing> {
  constructor(private readonly streams: Streams) {}

  async execute({ caller, pairingId }: RevokePairing): Promise<Revoked> {
    await this.streams.decide(senders, senderIdOf(pairingId), authorOf(caller), (sender) =>
      revokePairing(sender, { principalId: caller.credential.principalId, pairingId }),
    );
    return { id: pairingId, status: 'revoked' };
  }
}
