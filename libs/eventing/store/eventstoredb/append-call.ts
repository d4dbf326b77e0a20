import { randomUUID } from 'node:crypto';
import {
  TimeoutError,
  convertToCommandError,
  type EventData,
  type EventStoreDBClient,
} from '@eventstore/db-client';
import { Empty, StreamIdentifier, UUID } from '@eventstore/db-client/generated/shared_pb';
import { BatchAppendReq, type BatchAppendResp } from '@eventstore/db-client/generated/streams_pb';
import { startBatchAppend } from './client';

/** This is the number of the stream's last event, or null for a stream that does not exist. */
export type Expected = number | null | 'any';

/** The server's messages with these names refuse an append. */
const REFUSALS = ['MaximumAppendSizeExceeded', 'StreamDeleted'];

export class AppendRefused extends Error {}

export class AppendDenied extends AppendRefused {}

/**
 * One long call carries all of a connection's appends, which is far cheaper than a call for each.
 * The client has such a call too, but there one broken connection rejects the appends of all
 * others, and a late answer throws where nobody can catch it.
 */
export class AppendCall {
  /** Once the call is over it takes no more appends, and those under way have an unknown outcome. */
  isOver = false;
  private readonly waiting = new Map<string, (answer: BatchAppendResp | Error) => void>();
  private readonly call: ReturnType<typeof startBatchAppend>;

  constructor(client: EventStoreDBClient) {
    this.call = startBatchAppend(client, (call) =>
      call
        .on('data', (answer: BatchAppendResp) => {
          this.settle(answer.getCorrelationId()?.getString() ?? '', answer);
        })
        .on('error', this.end)
        .on('status', () => {
          this.end(new Error('it has ended the call for appends'));
        }),
    );
    this.call.catch(this.end);
  }

  /** Returns the number of the last event, or undefined if the stream did not end at `expected`. */
  async append(
    stream: string,
    events: EventData[],
    expected: Expected,
  ): Promise<number | undefined> {
    const id = randomUUID();
    const request = requestFor(stream, events, expected).setCorrelationId(new UUID().setString(id));
    const answered = new Promise<BatchAppendResp | Error>((resolve) =>
      this.waiting.set(id, resolve),
    );
    (await this.call).write(request);
    const answer = await answered;
    if (answer instanceof Error) throw convertToCommandError(answer);

    const success = answer.getSuccess();
    if (success) return Number(success.getCurrentRevision());
    const kind = answer.getError()?.getDetails()?.getTypeName().split('.').at(-1) ?? '';
    if (kind === 'WrongExpectedVersion') return undefined;
    const reason = `The server did not append to ${stream}: ${answer.getError()?.getMessage() ?? kind}`;
    if (kind === 'Timeout') throw new TimeoutError(undefined, reason);
    if (kind === 'AccessDenied') throw new AppendDenied(reason);
    throw REFUSALS.includes(kind) ? new AppendRefused(reason) : new Error(reason);
  }

  private settle(id: string, answer: BatchAppendResp | Error): void {
    this.waiting.get(id)?.(answer);
    this.waiting.delete(id);
  }

  private readonly end = (error: Error): void => {
    this.isOver = true;
    for (const id of this.waiting.keys()) this.settle(id, error);
  };
}

/** A deadline would depend on the clocks, so only the server's write timeout applies. */
function requestFor(stream: string, events: EventData[], expected: Expected): BatchAppendReq {
  const options = new BatchAppendReq.Options().setStreamIdentifier(
    new StreamIdentifier().setStreamName(Buffer.from(stream)),
  );
  if (expected === 'any') options.setAny(new Empty());
  else if (expected === null) options.setNoStream(new Empty());
  else options.setStreamPosition(String(expected));
  return new BatchAppendReq()
    .setOptions(options)
    .setProposedMessagesList(events.map(messageFor))
    .setIsFinal(true);
}

function messageFor(event: EventData): BatchAppendReq.ProposedMessage {
  const { id, type, contentType, data, metadata } = event;
  const message = new BatchAppendReq.ProposedMessage()
    .setId(new UUID().setString(id))
    .setData(data instanceof Uint8Array ? data : Buffer.from(JSON.stringify(data)));
  if (metadata) message.setCustomMetadata(Buffer.from(JSON.stringify(metadata)));
  message.getMetadataMap().set('type', type).set('content-type', contentType);
  return message;
}
