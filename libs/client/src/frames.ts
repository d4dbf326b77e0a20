import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { scopeWithin } from '#libs/concurrency';
import type { PathFor, Query } from './routes';
import type { RequestOptions, Transport } from './transport';

/** The server sends a comment every 15 s, so a longer silence means that the link is dead. */
const SILENCE_MS = 45_000;

export interface Frame {
  readonly id: string | undefined;
  readonly event: string | undefined;
  readonly data: unknown;
}

/** The server-sent events of one response. A connection that is lost merely ends them. */
export async function* framesOf<P extends PathFor<'get'>>(
  transport: Transport,
  path: P,
  options: RequestOptions<never, Query<'get', P>>,
): AsyncIterable<Frame> {
  const { signal, end } = scopeWithin(options.signal);
  const unlessSilent = <T>(work: Promise<T>): Promise<T> => {
    const silence = setTimeout(end, SILENCE_MS);
    return work.finally(() => {
      clearTimeout(silence);
    });
  };
  const frames: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (frame) => frames.push(frame) });
  try {
    const { body } = await unlessSilent(transport.fetch('get', path, { ...options, signal }));
    // Not every browser can iterate over a stream.
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    while (reader) {
      const { value: text } = await unlessSilent(reader.read()).catch(() => ({ value: undefined }));
      if (text === undefined) return;
      parser.feed(text);
      for (const { id, event, data } of frames.splice(0))
        yield { id, event, data: JSON.parse(data) };
    }
  } finally {
    end();
  }
}
