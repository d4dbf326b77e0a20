import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { FoundCall, Name } from '#libs/contracts';
import type { Listing, PageRequest } from '#libs/eventing';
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
  constructor(private readonly calls: CallIndex) {}

  execute({ search, page }: FindCalls): Promise<Listing<FoundCall>> {
    return this.calls.find(search, page);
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
