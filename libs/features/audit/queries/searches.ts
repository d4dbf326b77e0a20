import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { FoundCall, Name } from '#libs/contracts';
import { Streams, type Listing, type PageRequest } from '#libs/eventing';
import { devices } from '#libs/identity';
import { CallIndex, NameIndex, type CallSearch, type NameSearch } from '../ports';

export class FindCalls extends Query<Listing<FoundCall>> {
  constructor(
    readonly search: CallSearch,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(FindCalls)
export class FindCallsHandler implements IQueryHandler<FindCalls> {
  constructor(
    private readonly streams: Streams,
    private readonly calls: CallIndex,
  ) {}

  async execute({ search, page }: FindCalls): Promise<Listing<FoundCall>> {
    const { deviceId } = search;
    const device = deviceId ? (await this.streams.load(devices, deviceId)).state : undefined;
    const deviceTools = device && {
      principalId: device.principalId,
      pattern: `device.${device.slug}.*`,
    };
    return this.calls.find({ ...search, deviceTools }, page);
  }
}

export class FindNames extends Query<Listing<Name>> {
  constructor(
    readonly search: NameSearch,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(FindNames)
export class FindNamesHandler implements IQueryHandler<FindNames> {
  constructor(private readonly names: NameIndex) {}

  execute({ search, page }: FindNames): Promise<Listing<Name>> {
    return this.names.find(search, page);
  }
}
