import { backoff, pause } from '#libs/concurrency';
import type { Draft } from '#libs/wire';
import { ApiError, isTransient } from './errors';
import { framesOf } from './frames';
import type { Schemas } from './routes';
import type { Transport } from './transport';

const ENDINGS = ['run.completed', 'run.failed', 'run.cancelled'];

/** A stored event, which has a `revision`, or a draft. */
export type SessionItem = Schemas['Envelope'] | Draft;

export interface FollowOptions {
  /** Start after this revision, not at the beginning. */
  readonly after?: number;
  /** While a run waits for a child run, yield the child's events too, with their own `stream`. */
  readonly children?: boolean;
  readonly signal?: AbortSignal;
}

/** Every event once and in order, across any number of reconnects, until aborted or refused. */
export async function* followSession(
  transport: Transport,
  sessionId: string,
  options: FollowOptions,
): AsyncIterable<SessionItem> {
  for await (const item of resuming(transport, sessionId, options)) {
    yield item;
    if (item.type === 'session.deleted') return;
    const { childSessionId, childRunId } = item.data as Partial<Record<string, string>>;
    if (!options.children || item.type !== 'run.suspended' || !childSessionId) continue;
    try {
      for await (const inner of followSession(transport, childSessionId, {
        ...options,
        after: undefined,
      })) {
        yield inner;
        if (ENDINGS.includes(inner.type) && (inner.data as { runId: string }).runId === childRunId)
          break;
      }
    } catch (error) {
      const isDeleted = error instanceof ApiError && error.status === 404;
      if (!isDeleted) throw error;
    }
  }
}

async function* resuming(
  transport: Transport,
  sessionId: string,
  { after, signal }: FollowOptions,
): AsyncIterable<SessionItem> {
  let seen = after;
  for (let failures = 0; !signal?.aborted; failures += 1) {
    try {
      const request = { id: sessionId, query: { after: seen }, signal };
      for await (const { id, event: type, data } of framesOf(
        transport,
        '/v1/sessions/{id}/events',
        request,
      )) {
        if (id !== undefined) seen = Number(id);
        failures = 0;
        yield (id === undefined ? { type, data } : data) as SessionItem;
      }
    } catch (error) {
      if (error instanceof ApiError && !isTransient(error)) throw error;
    }
    await pause(backoff(failures, 100, 3000), signal);
  }
}
