import type { Draft } from '#libs/contracts/vocabulary';
import { ApiError } from './errors';
import { reconnecting, type Reconnecting } from './frames';
import type { Schemas } from './routes';
import type { Transport } from './transport';

/**
 * An item is a stored event, which has a `revision`, or a draft. Checking `type` narrows `data`.
 * A later server may send types that this union lacks, so ignore those that you do not know.
 */
export type SessionItem = Schemas['SessionEvent'] | Draft;

export interface FollowOptions extends Reconnecting {
  /** Start after this revision, not at the beginning. */
  readonly after?: number;
  /** End after this revision. */
  readonly until?: number;
  /** While a run waits for a child run, yield the child's events too, with their own `stream`. */
  readonly children?: boolean;
}

/** Yields every event once and in order, across any number of reconnects, until aborted or refused. */
export async function* followSession(
  transport: Transport,
  sessionId: string,
  options: FollowOptions,
): AsyncIterable<SessionItem> {
  for await (const item of resuming(transport, sessionId, options)) {
    yield item;
    if (item.type === 'session.deleted') return;
    if (!options.children || item.type !== 'run.suspended' || item.data.kind !== 'CHILD_RUN')
      continue;
    const { childSessionId, childRunId } = item.data;
    const fromStart = { ...options, after: undefined, until: undefined };
    try {
      for await (const inner of followSession(transport, childSessionId, fromStart)) {
        yield inner;
        if (endsRun(inner, childRunId)) break;
      }
    } catch (error) {
      const isDeleted = error instanceof ApiError && error.status === 404;
      if (!isDeleted) throw error;
    }
  }
}

function endsRun({ type, data }: SessionItem, runId: string): boolean {
  const isEnding = type === 'run.completed' || type === 'run.failed' || type === 'run.cancelled';
  return isEnding && data.runId === runId;
}

async function* resuming(
  transport: Transport,
  sessionId: string,
  options: FollowOptions,
): AsyncIterable<SessionItem> {
  const { until } = options;
  let { after } = options;
  const frames = reconnecting(transport, '/v1/sessions/{id}/events', options, () => ({
    id: sessionId,
    query: { after, until },
  }));
  for await (const { id, event: type, data } of frames) {
    if (id !== undefined) after = Number(id);
    yield (id === undefined ? { type, data } : data) as SessionItem;
    if (until !== undefined && after === until) return;
  }
}
