import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { NotFound, type Explanation } from '#libs/contracts';
import { EventStore, Streams, collect, streamOf } from '#libs/eventing';
import { devices, principals, senderIdOf, senders } from '#libs/identity';
import { Transcripts, addressOf, sessions } from '#libs/sessions';
import { callHistoriesIn, historyOf, type CallHistory } from '../call-history';

type Party = Explanation['asked']['by'];

export class ExplainPastCall extends Query<Explanation> {
  constructor(readonly callId: string) {
    super();
  }
}

@QueryHandler(ExplainPastCall)
export class ExplainPastCallHandler implements IQueryHandler<ExplainPastCall> {
  constructor(
    private readonly store: EventStore,
    private readonly streams: Streams,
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
    for (const party of parties)
      if (party) party.name = await this.nameOf(party, principalId ?? '');
    const record = history.erased ? undefined : await this.transcripts.ofRun(address);
    const lateResult = record && (await this.transcripts.lateResults(record)).get(callId);
    return { ...history, principalId, lateResult };
  }

  private async fromEvents(sessionId: string, callId: string): Promise<CallHistory | undefined> {
    for await (const history of callHistoriesIn(this.transcripts.read(sessionId)))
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

  private async nameOf({ kind, id }: Party, principalId: string): Promise<string | null> {
    if (kind === 'pairing') {
      for await (const { type, data } of this.streams.read(senders, senderIdOf(id)))
        if (type === 'sender.paired') return data.sender.id;
    } else if (kind === 'device') {
      for await (const { type, data } of this.streams.read(devices, id, 0, 1))
        if (type === 'device.registered') return data.name;
    } else {
      for await (const { type, data } of this.streams.read(principals, principalId))
        if (type === 'principal.key_issued' && data.keyId === id) return data.name;
    }
    return null;
  }
}
