import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { NotFound, type Explanation } from '#libs/contracts';
import { EventStore, collect, streamOf } from '#libs/eventing';
import { Transcripts, addressOf, sessions } from '#libs/sessions';
import { historyOf, pastCallsIn, type CallHistory } from '../call-history';
import { NameIndex } from '../ports';

export class ExplainPastCall extends Query<Explanation> {
  constructor(readonly callId: string) {
    super();
  }
}

@QueryHandler(ExplainPastCall)
export class ExplainPastCallHandler implements IQueryHandler<ExplainPastCall> {
  constructor(
    private readonly store: EventStore,
    private readonly names: NameIndex,
    private readonly transcripts: Transcripts,
  ) {}

  async execute({ callId }: ExplainPastCall): Promise<Explanation> {
    const address = addressOf('call', callId);
    const { sessionId } = address;
    const [first] = await collect(this.store.read(streamOf(sessions, sessionId), 0, 1));
    const history = await (first?.revision === 0
      ? this.fromEvents(sessionId, callId)
      : this.fromTombstone(sessionId, callId));
    if (!first || !history) throw new NotFound('call');

    const { principalId } = first;
    const parties = [
      history.asked.by,
      ...history.approvals.map(({ by }) => by),
      ...history.dispatches.map(({ to }) => to),
    ];
    const names = await this.names.of(parties.flatMap((party) => party?.id ?? []));
    for (const party of parties) if (party) party.name = names.get(party.id)?.name ?? null;
    const record = history.erased ? undefined : await this.transcripts.ofRun(address);
    const lateResult = record && (await this.transcripts.lateResults(record)).get(callId);
    return { ...history, principalId, lateResult };
  }

  private async fromEvents(sessionId: string, callId: string): Promise<CallHistory | undefined> {
    for await (const { history } of pastCallsIn(this.transcripts.read(sessionId)))
      if (history.callId === callId) return history;
    return undefined;
  }

  private async fromTombstone(sessionId: string, callId: string): Promise<CallHistory | undefined> {
    for await (const { data } of this.transcripts.read(sessionId)) {
      const record = 'calls' in data ? data.calls.find((it) => it.callId === callId) : undefined;
      if (record) return historyOf(record);
    }
    return undefined;
  }
}
