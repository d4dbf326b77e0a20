import { setImmediate } from 'node:timers/promises';
import {
  AccessDeniedError,
  BACKWARDS,
  DeadlineExceededError,
  END,
  NotLeaderError,
  StreamDeletedError,
  TimeoutError,
  eventTypeFilter,
  jsonEvent,
  type EventData,
  type EventStoreDBClient,
  type ReadAllOptions,
  type ReadStreamOptions,
  type RecordedEvent,
} from '@eventstore/db-client';
import { abortScope, untilAborted, type AbortScope } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { CredentialsRejected, StoreUnavailable } from '../event-store';
import { AppendCall, AppendRefused, type Expected } from './append-call';
import { Silence, VisitorFailed, consume, unlessSilent, type Visitor } from './calls';
import { ON_LEADER, closeClient, createClient } from './client';
import type { ConnectionUrl } from './connection-url';

const MAX_RETRIES = 2;
/** gRPC has this status for wrong credentials. The client reports it like a missing right. */
const UNAUTHENTICATED = 16;

/** Makes calls to the leader. Every call ends, and fails with one of the port's errors. */
export class Connection {
  private client: EventStoreDBClient;
  private appends: AppendCall | undefined;
  private readonly closed = new WeakSet<EventStoreDBClient>();
  private readonly subscriptions = new Set<AbortScope>();

  constructor(private readonly url: ConnectionUrl) {
    this.client = createClient(url);
  }

  /** Returns the number of the last event, or undefined if the stream did not end at `expected`. */
  append(stream: string, events: EventData[], expected: Expected): Promise<number | undefined> {
    return this.call((client) => {
      if (!this.appends || this.appends.isOver) this.appends = new AppendCall(client);
      return this.appends.append(stream, events, expected);
    });
  }

  /** Appends an event of our own bookkeeping, wherever the stream ends. */
  async note(stream: string, type: string, data: Record<string, unknown> = {}): Promise<void> {
    await this.append(stream, [jsonEvent({ type: `throughline.${type}`, data })], 'any');
  }

  /** A stream that does not exist has no events. */
  readStream(stream: string, options: ReadStreamOptions, visit: Visitor): Promise<void> {
    const request = { ...options, ...ON_LEADER };
    return this.call((client, heard) =>
      consume(client.readStream(stream, request), options.maxCount, heard, visit),
    );
  }

  readAll(options: ReadAllOptions, visit: Visitor): Promise<void> {
    return this.call((client, heard) =>
      consume(client.readAll({ ...options, ...ON_LEADER }), options.maxCount, heard, visit),
    );
  }

  async lastOfAll(): Promise<RecordedEvent> {
    let found: RecordedEvent | undefined;
    await this.readAll({ direction: BACKWARDS, fromPosition: END, maxCount: 1 }, (record) => {
      found = record;
      return false;
    });
    if (!found) throw new Error('The server has lost all of its events.');
    return found;
  }

  async last(stream: string): Promise<RecordedEvent | undefined> {
    return this.first(stream, { direction: BACKWARDS, fromRevision: END });
  }

  async first(stream: string, options: ReadStreamOptions = {}): Promise<RecordedEvent | undefined> {
    let found: RecordedEvent | undefined;
    await this.readStream(stream, { ...options, maxCount: 1 }, (record) => {
      found = record;
      return false;
    });
    return found;
  }

  /**
   * Calls `notify` for each new event whose type matches, until the subscription ends. We take no
   * events from the subscription, because its checkpoints overtake them and it can end silently.
   */
  async notifyOnEvents(types: RegExp, notify: () => void, signal: AbortSignal): Promise<void> {
    const filter = eventTypeFilter({ regex: types.source, checkpointInterval: 100 });
    const subscription = this.client.subscribeToAll({ ...ON_LEADER, fromPosition: END, filter });
    const scope = abortScope(signal);
    this.subscriptions.add(scope);
    subscription
      .on('confirmation', notify)
      .on('data', notify)
      .on('error', scope.end)
      .on('end', scope.end);
    await untilAborted(scope.signal);
    this.subscriptions.delete(scope);
    subscription.unsubscribe().catch(() => undefined);
  }

  close(): void {
    for (const scope of this.subscriptions) scope.end();
    this.appends = undefined;
    this.closed.add(this.client);
    closeClient(this.client);
  }

  private async call<T>(
    work: (client: EventStoreDBClient, heard: () => void) => Promise<T>,
  ): Promise<T> {
    for (let retries = 0; ; retries += 1) {
      const { client } = this;
      try {
        const result = await unlessSilent((heard) => work(client, heard));
        // Closing a client cancels its reads, and a cancelled read ends as if it were complete.
        if (this.closed.has(client)) throw new Error('the connection was closed');
        return result;
      } catch (error) {
        if (isRetryableAtOnce(error) && retries < MAX_RETRIES) {
          await setImmediate();
          continue;
        }
        if (error instanceof VisitorFailed) throw error.cause;
        if (error instanceof AccessDeniedError && Number(error.code) === UNAUTHENTICATED)
          throw new CredentialsRejected(
            'EventStoreDB rejects the user or the password in its URL.',
          );
        if (isRefusal(error)) throw error;
        // After other failures the client looks for the leader by itself, but not after silence.
        if (isSilence(error) && !this.closed.has(client)) {
          this.close();
          this.client = createClient(this.url);
        }
        throw new StoreUnavailable(`EventStoreDB is unavailable: ${messageOf(error)}`, {
          cause: error,
        });
      }
    }
  }
}

/**
 * Two errors allow an immediate retry: a follower has named the leader, or the server has timed out
 * an append, as it does with a retry that meets its original still in flight.
 */
function isRetryableAtOnce(error: unknown): boolean {
  return error instanceof NotLeaderError || error instanceof TimeoutError;
}

/** Tells whether the server understood and refused. A lost leader can show as any other error. */
function isRefusal(error: unknown): boolean {
  return [AppendRefused, AccessDeniedError, StreamDeletedError].some(
    (kind) => error instanceof kind,
  );
}

function isSilence(error: unknown): boolean {
  return error instanceof Silence || error instanceof DeadlineExceededError;
}
