import type { Readable, Writable } from 'node:stream';
import { EventStoreDBClient } from '@eventstore/db-client';
import { StreamsClient, StreamsService } from '@eventstore/db-client/generated/streams_grpc_pb';
import type { BatchAppendResp } from '@eventstore/db-client/generated/streams_pb';
import { messageOf } from '#libs/platform/logging';
import { malformed, type ConnectionUrl } from './connection-url';
import { Misconfigured } from './diagnosis';

export type ReadCall = Readable & { cancel(): void };

type CallArguments = Required<Parameters<StreamsClient['batchAppend']>>;

/** A follower may lag, and a read that authorizes must not. */
const ON_LEADER = { requiresLeader: true };

/** We use these private members, which is why the client's version is pinned exactly. */
interface Internals {
  GRPCStreamCreator: <Call>(
    kind: typeof StreamsClient,
    name: string,
    start: (streams: StreamsClient) => Call,
  ) => () => Promise<Call>;
  callArguments: (...options: object[]) => CallArguments;
  handleError: (...args: unknown[]) => Promise<void>;
  getChannel: () => Promise<{ close(): void }>;
}

export function createClient({ forClient, credentials }: ConnectionUrl): EventStoreDBClient {
  const client = parse(forClient);
  const internals = client as unknown as Internals;

  // Nobody awaits this, and it rejects when a discovery fails, which would end the process.
  const { handleError, callArguments } = internals;
  internals.handleError = (...args) => handleError(...args).catch(() => undefined);
  // The client is not given the password, so that none of its messages can show it.
  internals.callArguments = (options, ...rest) =>
    callArguments({ ...options, credentials }, ...rest);
  return client;
}

/** The call takes encoded requests. `listen` runs before it can emit anything. */
export function startBatchAppend(
  client: EventStoreDBClient,
  listen: (call: Readable) => void,
): Promise<Readable & Writable> {
  const { path, responseDeserialize } = StreamsService.batchAppend;
  return start(client, listen, (streams, args) =>
    streams.makeBidiStreamRequest<Buffer, BatchAppendResp>(
      path,
      asIs,
      responseDeserialize,
      ...args,
    ),
  );
}

/** The call emits encoded responses. `listen` runs before it can emit anything. */
export function startRead(
  client: EventStoreDBClient,
  request: Buffer,
  listen: (call: ReadCall) => void,
): Promise<ReadCall> {
  return start(client, listen, (streams, args) =>
    streams.makeServerStreamRequest(StreamsService.read.path, asIs, asIs, request, ...args),
  );
}

/** gRPC can fail if a call is cancelled from within one of its own events. */
export function cancel(call: ReadCall): void {
  setImmediate(() => {
    call.cancel();
  });
}

/** The client ends such a call when it is disposed, and looks for the leader when the call fails. */
function start<Call>(
  client: EventStoreDBClient,
  listen: (call: Call) => void,
  open: (streams: StreamsClient, args: CallArguments) => Call,
): Promise<Call> {
  const { GRPCStreamCreator, callArguments } = client as unknown as Internals;
  return GRPCStreamCreator(StreamsClient, 'streams', (streams) => {
    const call = open(streams, callArguments(ON_LEADER, { deadline: Infinity }));
    listen(call);
    return call;
  })();
}

function asIs(bytes: Buffer): Buffer {
  return bytes;
}

/** `dispose` ends calls but keeps the channel, whose connection a new client would share. */
export function closeClient(client: EventStoreDBClient): void {
  void client.dispose();
  (client as unknown as Internals).getChannel().then(
    (channel) => {
      channel.close();
    },
    () => undefined,
  );
}

function parse(url: string): EventStoreDBClient {
  try {
    return EventStoreDBClient.connectionString(url);
  } catch (error) {
    // A parse error quotes what it found, which is the password if the URL lacks its `@`.
    const expected = /, (expected [^"]*)\.$/.exec(messageOf(error))?.[1];
    throw expected
      ? malformed(expected)
      : new Misconfigured(
          messageOf(error).replace(/\.?$/, '.'),
          "Correct the URL's options, among them the paths in tlsCAFile, userCertFile and userKeyFile.",
        );
  }
}
