import { EventStoreDBClient } from '@eventstore/db-client';
import { StreamsClient } from '@eventstore/db-client/generated/streams_grpc_pb';
import { messageOf } from '#libs/platform/logging';
import { malformed, type ConnectionUrl } from './connection-url';
import { Misconfigured } from './diagnosis';

type BatchAppend = ReturnType<StreamsClient['batchAppend']>;

/** A follower may lag, and a read that authorizes must not. */
export const ON_LEADER = { requiresLeader: true };

/** We use these private members, which is why the client's version is pinned exactly. */
interface Internals {
  GRPCStreamCreator: (
    kind: typeof StreamsClient,
    name: string,
    start: (streams: StreamsClient) => BatchAppend,
  ) => () => Promise<BatchAppend>;
  callArguments: (...options: object[]) => Parameters<StreamsClient['batchAppend']>;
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

/** The client ends this call when it is disposed, and looks for the leader when the call fails. */
export function startBatchAppend(
  client: EventStoreDBClient,
  listen: (call: BatchAppend) => BatchAppend,
): Promise<BatchAppend> {
  const { GRPCStreamCreator, callArguments } = client as unknown as Internals;
  return GRPCStreamCreator(StreamsClient, 'batchAppend', (streams) =>
    listen(streams.batchAppend(...callArguments(ON_LEADER, { deadline: Infinity }))),
  )();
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
