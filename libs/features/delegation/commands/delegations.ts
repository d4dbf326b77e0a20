import { Command, CommandHandler, QueryBus, type ICommandHandler } from '@nestjs/cqrs';
import {
  DEVICE_TOOL_SCOPES,
  commonScopes,
  type DelegationTerms,
  type Scope,
} from '#libs/contracts';
import { Policy, signDelegation, type Delegation } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { SigningKeys } from '#libs/features/ports';
import {
  Issuers,
  assertHolds,
  authorOf,
  checkedId,
  deviceOf,
  devices,
  principals,
  type Caller,
  type Device,
  type OfflineTerms,
} from '#libs/identity';
import { AgentDirectory, GetAgent } from '#libs/sessions';
import { Limits } from '#libs/settings';
import {
  extendsApprovals,
  issueDelegation,
  setTerms,
  termsOf,
  termsViewOf,
  type UnsignedDelegation,
} from '../decisions';
import { ownDeviceId } from '../own-device';

const USUAL_TTL_SECONDS = 72 * 60 * 60;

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
    private readonly agents: AgentDirectory,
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
        // Terms that were revoked with their issuer are set again, even if they are unchanged.
        return terms ? this.issuers.withoutRevoked(device) : device;
      },
      decide: (_, device) => {
        if (extendsApprovals(device.offline.terms, terms))
          assertHolds(caller, { scopes: ['approval.resolve'] });
        return setTerms(device, terms);
      },
    });
    return termsViewOf(deviceOf(principalId, state));
  }
}

export class RenewDelegation extends Command<Delegation> {
  constructor(
    readonly caller: Caller,
    readonly publicKey: string,
  ) {
    super();
  }
}

@CommandHandler(RenewDelegation)
export class RenewDelegationHandler implements ICommandHandler<RenewDelegation> {
  constructor(
    private readonly streams: Streams,
    private readonly issuers: Issuers,
    private readonly queries: QueryBus,
    private readonly agents: AgentDirectory,
    private readonly keys: SigningKeys,
    private readonly policy: Policy,
    private readonly limits: Limits,
  ) {}

  async execute({ caller, publicKey }: RenewDelegation): Promise<Delegation> {
    let wanted: UnsignedDelegation | undefined;
    const { state } = await this.streams.decide(devices, ownDeviceId(caller), authorOf(caller), {
      gather: async (current) => {
        const device = await this.issuers.withoutRevoked(
          deviceOf(caller.credential.principalId, current),
        );
        wanted = await this.delegationFor(device, publicKey);
        return { device, wanted };
      },
      decide: (_, facts, { now }) => issueDelegation(facts.device, facts.wanted, now),
    });
    const issued = state?.offline.issued;
    if (!wanted || !issued) throw new Error('The renewal did not issue a delegation.');
    const { issuedAt, expiresAt } = issued;
    return signDelegation({ ...wanted, issuedAt, expiresAt }, await this.keys.currentKey());
  }

  private async delegationFor(device: Device, publicKey: string): Promise<UnsignedDelegation> {
    const { id: deviceId, principalId, slug } = device;
    const terms = termsOf(device);
    const agent = await this.agents.latest(terms.agent);
    const [{ tools, clearance, mode = 'ask', limits }, { instructions }, principal] =
      await Promise.all([
        this.agents.profileOf(agent),
        this.queries.execute(new GetAgent(agent.name, agent.version)),
        this.streams.load(principals, principalId),
      ]);
    const granted: Scope[] = [...commonScopes(device.scopes, Object.values(DEVICE_TOOL_SCOPES))];
    if (terms.approvals) granted.push('approval.resolve');
    const { approvalTtlSeconds, callTimeoutSeconds } = this.limits;
    return {
      version: 1,
      principalId,
      deviceId,
      slug,
      publicKey,
      scopes: commonScopes(granted, principal.state?.scopes ?? []),
      agent: { ...agent, instructions, tools, clearance, mode, limits },
      policy: this.policy.definition,
      approvalTtlSeconds,
      callTimeoutSeconds,
    };
  }
}
