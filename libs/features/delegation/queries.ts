import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { DelegationTerms, ErasedTrails } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { Issuers, loadDevice, type Caller } from '#libs/identity';
import { termsViewOf } from './decisions';
import { loadOwnDevice } from './own-device';

export class GetDelegationTerms extends Query<DelegationTerms> {
  constructor(
    readonly principalId: string,
    readonly deviceId: string,
  ) {
    super();
  }
}

@QueryHandler(GetDelegationTerms)
export class GetDelegationTermsHandler implements IQueryHandler<GetDelegationTerms> {
  constructor(
    private readonly streams: Streams,
    private readonly issuers: Issuers,
  ) {}

  async execute({ principalId, deviceId }: GetDelegationTerms): Promise<DelegationTerms> {
    const device = await loadDevice(this.streams, principalId, deviceId);
    return termsViewOf(await this.issuers.withoutRevoked(device));
  }
}

export class GetErasedTrails extends Query<ErasedTrails> {
  constructor(readonly caller: Caller) {
    super();
  }
}

@QueryHandler(GetErasedTrails)
export class GetErasedTrailsHandler implements IQueryHandler<GetErasedTrails> {
  constructor(private readonly streams: Streams) {}

  async execute({ caller }: GetErasedTrails): Promise<ErasedTrails> {
    const { offline } = await loadOwnDevice(this.streams, caller);
    return { tips: [...offline.erasedTrails] };
  }
}
