import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { FoundCall, ImpactEntry } from '#libs/contracts';
import { EventStore, Pager, type Listing, type PageRequest } from '#libs/eventing';
import { actionOf, type Action } from '../actions';
import { Involvements } from '../involvements';
import { LogSearch } from '../log-search';
import { partyOf } from '../parties';
import { CallIndex, NameIndex } from '../ports';

const CREDENTIAL_ISSUED = /^(device\.registered|principal\.key_issued|sender\.paired)$/;

abstract class ImpactQuery<Item> extends Query<Listing<Item>> {
  constructor(
    readonly deviceId: string,
    readonly since: Date | undefined,
    readonly page: PageRequest,
  ) {
    super();
  }
}

/** Lists what a device did, and what was done by those whom it let in, oldest first. */
export class ListImpact extends ImpactQuery<ImpactEntry> {}

@QueryHandler(ListImpact)
export class ListImpactHandler implements IQueryHandler<ListImpact> {
  constructor(
    private readonly store: EventStore,
    private readonly involvements: Involvements,
    private readonly search: LogSearch,
    private readonly calls: CallIndex,
    private readonly names: NameIndex,
  ) {}

  async execute({ deviceId, since, page }: ListImpact): Promise<Listing<ImpactEntry>> {
    const pager = new Pager(this.store.id, `impact of ${deviceId}`, page);
    const batches = this.search.causedBy(await this.involvements.of(deviceId, since), pager.after);
    const actions = (async function* () {
      for await (const events of batches) yield* events.flatMap((event) => actionOf(event) ?? []);
    })();
    const { items, nextCursor } = await pager.take(
      actions,
      ({ event }) => event.position,
      (action) => action,
    );
    return { items: await this.entriesOf(items), nextCursor };
  }

  private async entriesOf(actions: readonly Action[]): Promise<ImpactEntry[]> {
    const callIds = actions.flatMap(({ callId }) => callId ?? []);
    const [names, calls] = await Promise.all([
      this.names.of(actions.flatMap(({ by, subject }) => [by.id, subject?.id ?? by.id])),
      this.calls.find({ callIds }, { limit: actions.length, cursor: undefined }),
    ]);
    return actions.map(({ kind, by, subject, detail, callId, event }) => ({
      kind,
      type: event.type,
      stream: event.stream,
      revision: event.revision,
      at: event.at,
      by: partyOf(by, names),
      subject: subject && partyOf(subject, names),
      stillValid:
        CREDENTIAL_ISSUED.test(event.type) && names.get(subject?.id ?? '')?.revoked === false,
      detail,
      call: calls.items.find((call) => call.callId === callId) ?? null,
    }));
  }
}

/** Lists the calls that a device or those whom it let in had a hand in, newest first. */
export class ListImpactCalls extends ImpactQuery<FoundCall> {}

@QueryHandler(ListImpactCalls)
export class ListImpactCallsHandler implements IQueryHandler<ListImpactCalls> {
  constructor(
    private readonly involvements: Involvements,
    private readonly calls: CallIndex,
  ) {}

  async execute({ deviceId, since, page }: ListImpactCalls): Promise<Listing<FoundCall>> {
    return this.calls.find({ involvement: await this.involvements.of(deviceId, since) }, page);
  }
}
