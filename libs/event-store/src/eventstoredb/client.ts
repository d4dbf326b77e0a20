import { EventStoreDBClient } from '@eventstore/db-client';
import { messageOf } from '#libs/logging';

/** The members that we reach into, which is why the client's version is pinned exactly. */
interface Internals {
  supports: () => Promise<boolean>;
  handleError: (...args: unknown[]) => Promise<void>;
  getChannel: () => Promise<{ close(): void }>;
}

export function createClient(url: string): EventStoreDBClient {
  const client = parse(url);
  const internals = client as unknown as Internals;

  // Selects the plain append. The batch append has no deadline, one broken connection rejects the
  // appends of all others, and an answer that then still arrives throws where nobody can catch it.
  internals.supports = () => Promise.resolve(false);

  // Nobody awaits this, and it rejects when a discovery fails, which would end the process.
  const { handleError } = internals;
  internals.handleError = (...args) => handleError(...args).catch(() => undefined);
  return client;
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
    return EventStoreDBClient.connectionString(url.replace(/^kurrentdb/, 'esdb'));
  } catch (error) {
    // A parse error quotes the URL, password and all.
    const expected = /expected .*/.exec(String(error))?.[0];
    throw new Error(expected ? `the URL cannot be parsed: ${expected}` : messageOf(error));
  }
}
