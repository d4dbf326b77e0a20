import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { backoff, pause, scopeWithin } from '#libs/concurrency';
import type { Draft } from '#libs/wire';
import { ApiError, isTransient } from './errors';
import type { Schemas } from './routes';
import type { Transport } from './transport';

/** The server sends a comment every 15 s, so a longer silence means that the link is dead. */
const SILENCE_MS = 45_000;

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
    const { childSessionId, childRunId } = item.data as Partial<Record<string, string>>;
    if (!options.children || item.type !== 'run.suspended' || !childSessionId) continue;
    for await (const inner of followSession(transport, childSessionId, {
      ...options,
      after: undefined,
    })) {
      yield inner;
      if (ENDINGS.includes(inner.type) && (inner.data as { runId: string }).runId === childRunId)
        break;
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
      for await (const item of connect(transport, sessionId, seen, signal)) {
        if ('revision' in item) seen = item.revision;
        failures = 0;
        yield item;
      }
    } catch (error) {
      if (error instanceof ApiError && !isTransient(error)) throw error;
    }
    await pause(backoff(failures, 100, 3000), signal);
  }
}

async function* connect(
  transport: Transport,
  id: string,
  after: number | undefined,
  stopping: AbortSignal | undefined,
): AsyncIterable<SessionItem> {
  const { signal, end } = scopeWithin(stopping);
  const unlessSilent = <T>(work: Promise<T>): Promise<T> => {
    const silence = setTimeout(end, SILENCE_MS);
    return work.finally(() => {
      clearTimeout(silence);
    });
  };
  const frames: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (frame) => frames.push(frame) });
  try {
    const { body } = await unlessSilent(
      transport.fetch('get', '/v1/sessions/{id}/events', { id, query: { after }, signal }),
    );
    // Not every browser can iterate over a stream.
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    while (reader) {
      const { value: text } = await unlessSilent(reader.read());
      if (text === undefined) return;
      parser.feed(text);
      for (const { id: revision, event: type, data } of frames.splice(0)) {
        const parsed: unknown = JSON.parse(data);
        yield (revision === undefined ? { type, data: parsed } : parsed) as SessionItem;
      }
    }
  } finally {
    end();
  }
}
