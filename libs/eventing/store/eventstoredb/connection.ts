import { setImmediate } from 'node:timers/promises';
import {
  AccessDeniedError,
  DeadlineExceededError,
  NotLeaderError,
  StreamDeletedError,
  TimeoutError,
  type EventStoreDBClient,
} from '@eventstore/db-client';
import { abortScope, untilAborted, type AbortScope } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { CredentialsRejected, StoreUnavailable } from '../event-store';
import { AppendCall, AppendRefused } from './append-call';
import { Silence, VisitorFailed, read, unlessSilent, type Visitor } from './calls';
import { cancel, closeClient, createClient, startRead } from './client';
import type { ConnectionUrl } from './connection-url';
import {
  END,
  subscriptionRequest,
  type Expected,
  type LogRecord,
  type NewRecord,
  type Range,
} from './messages';
import { noteOf } from './records';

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
  append(
    stream: string,
    records: readonly NewRecord[],
    expected: Expected,
  ): Promise<number | undefined> {
    return this.call((client) => {
      if (!this.appends || this.appends.isOver) this.appends = new AppendCall(client);
      return this.appends.append(stream, records, expected);
    });
  }

  /** Appends an event of our own bookkeeping, wherever the stream ends. */
  async note(stream: string, type: string, data?: object, metadata?: object): Promise<void> {
    await this.append(stream, [noteOf(`throughline.${type}`, data, metadata)], 'any');
  }

  /** A range without a stream is one of `$all`. A stream that does not exist has no events. */
  read(range: Range, visit: Visitor): Promise<void> {
    return this.call((client, heard) => read(client, range, heard, visit));
  }

  first(stream: string, from = 0): Promise<LogRecord | undefined> {
    return this.readOne({ stream, from });
  }

  last(stream: string): Promise<LogRecord | undefined> {
    return this.readOne({ stream, from: 'end', backwards: true });
  }

  lastOfAll(): Promise<LogRecord | undefined> {
    return this.readOne({ from: END, backwards: true });
  }

  /**
   * Calls `notify` for each new event whose type matches, until the subscription ends. We take no
   * events from the subscription, because its checkpoints overtake them and it can end silently.
   */
  async notifyOnEvents(types: RegExp, notify: () => void, signal: AbortSignal): Promise<void> {
    const scope = abortScope(signal);
    this.subscriptions.add(scope);
    // The first response confirms the subscription, and so covers the events that came before it.
    const started = startRead(this.client, subscriptionRequest(types), (call) =>
      call.on('data', notify).on('error', scope.end).on('end', scope.end),
    );
    started.catch(scope.end);
    await untilAborted(scope.signal);
    this.subscriptions.delete(scope);
    started.then(cancel, () => undefined);
  }

  close(): void {
    for (const scope of this.subscriptions) scope.end();
    this.appends = undefined;
    this.closed.add(this.client);
    closeClient(this.client);
  }

  private async readOne(range: Range): Promise<LogRecord | undefined> {
    let found: LogRecord | undefined;
    await this.read({ ...range, maxCount: 1 }, (record) => {
      found = record;
      return false;
    });
    return found;
  }

  private async call<T>(
    work: (client: EventStoreDBClient, heard: () => void) => Promise<T>,
  ): Promise<T> {
    for (let retries = 0; ; retries += 1) {
      const { client } = this;
      try {
        return await unlessSilent((heard) => work(client, heard));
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
