import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { DelegationTerms } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import {
  Issuers,
  assertHolds,
  authorOf,
  checkedId,
  deviceOf,
  devices,
  type Caller,
  type OfflineTerms,
} from '#libs/identity';
import { AgentVersions } from '#libs/sessions';
import { setTerms, termsViewOf } from '../decisions';

const USUAL_TTL_SECONDS = 72 * 60 * 60;

/** Enables a delegation for a device, or withdraws it if `wanted` is null. */
export class SetDelegation extends Command<DelegationTerms> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
    readonly wanted: Partial<OfflineTerms> | null,
  ) {
    super();
  }
}

@CommandHandler(SetDelegation)
export class SetDelegationHandler implements ICommandHandler<SetDelegation> {
  constructor(
    private readonly streams: Streams,
    private readonly issuers: Issuers,
    private readonly agents: AgentVersions,
  ) {}

  async execute({ caller, deviceId, wanted }: SetDelegation): Promise<DelegationTerms> {
    const { principalId } = caller.credential;
    const { agent = 'default', ttlSeconds = USUAL_TTL_SECONDS, approvals = true } = wanted ?? {};
    const terms = wanted && {
      agent: (await this.agents.latest(agent)).name,
      ttlSeconds,
      approvals,
    };
    const id = checkedId(deviceId, 'device');
    const { state } = await this.streams.decide(devices, id, authorOf(caller), {
      gather: (current) => {
        const device = deviceOf(principalId, current);
        if (terms?.approvals) assertHolds(caller, { scopes: ['approval.resolve'] });
        // Terms that were revoked with their issuer are set again, even if they are unchanged.
        return terms ? this.issuers.withoutRevoked(device) : device;
      },
      decide: (_, device) => setTerms(device, terms),
    });
    return termsViewOf(deviceOf(principalId, state));
  }
}
