import { EventSourceParserStream } from 'eventsource-parser/stream';
import { backoff, pause, scopeWithin } from '#libs/concurrency';
import type { Draft, EnvelopeView } from '#libs/protocol';
import { ApiError, isTransient } from './errors';
import { route, type Transport } from './transport';

/** The server sends a comment every 15 s, so a longer silence means that the link is dead. */
const SILENCE_MS = 45_000;

export interface FollowOptions {
  /** Start after this revision, not at the beginning. */
  readonly after?: number;
  readonly signal: AbortSignal;
}

/** Every event once and in order, across any number of reconnects, until aborted or refused. */
export async function* followSession(
  transport: Transport,
  sessionId: string,
  { after, signal }: FollowOptions,
): AsyncIterable<EnvelopeView | Draft> {
  let seen = after;
  for (let failures = 0; !signal.aborted; failures += 1) {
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
  sessionId: string,
  after: number | undefined,
  signal: AbortSignal,
): AsyncIterable<EnvelopeView | Draft> {
  const connection = scopeWithin(signal);
  const silence = setTimeout(connection.end, SILENCE_MS);
  try {
    const { body } = await transport.fetch(route`/sessions/${sessionId}/events`, {
      headers: after === undefined ? {} : { 'last-event-id': String(after) },
      signal: connection.signal,
    });
    const parser = new EventSourceParserStream({ onComment: () => silence.refresh() });
    for await (const { id, event, data } of body
      ?.pipeThrough(new TextDecoderStream())
      .pipeThrough(parser) ?? []) {
      silence.refresh();
      const parsed: unknown = JSON.parse(data);
      yield id === undefined ? ({ type: event, data: parsed } as Draft) : (parsed as EnvelopeView);
    }
  } finally {
    clearTimeout(silence);
    connection.end();
  }
}
