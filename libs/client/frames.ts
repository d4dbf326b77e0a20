import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { backoff, pause, abortScope } from '#libs/platform/concurrency';
import { ApiError, isTransient } from './errors';
import type { PathFor, Query } from './routes';
import type { RequestOptions, Transport } from './transport';

/** The server sends a comment every 15 s, so a longer silence means that the link is dead. */
const SILENCE_MS = 45_000;

interface Frame {
  readonly id: string | undefined;
  readonly event: string | undefined;
  readonly data: unknown;
}

/** Yields the server-sent events of one response. A lost connection ends them without an error. */
export async function* framesOf<P extends PathFor<'get'>>(
  transport: Transport,
  path: P,
  { onOpen, ...options }: RequestOptions<never, Query<'get', P>> & { onOpen?: () => void },
): AsyncIterable<Frame> {
  const { signal, end } = abortScope(options.signal);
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
    onOpen?.();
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

export interface Reconnecting {
  readonly signal?: AbortSignal;
  /** This is called whenever the stream opens, is lost, or cannot be opened. */
  readonly onConnection?: (isOpen: boolean) => void;
}

/** Yields the frames of one connection after another, until it is aborted or refused. */
export async function* reconnecting<P extends PathFor<'get'>>(
  transport: Transport,
  path: P,
  { signal, onConnection }: Reconnecting,
  nextRequest?: () => RequestOptions<never, Query<'get', P>>,
): AsyncIterable<Frame> {
  const onOpen = (): void => onConnection?.(true);
  const isWanted = (): boolean => !signal?.aborted;
  for (let failures = 0; isWanted(); failures += 1) {
    try {
      for await (const frame of framesOf(transport, path, { ...nextRequest?.(), signal, onOpen })) {
        failures = 0;
        yield frame;
      }
    } catch (error) {
      if (error instanceof ApiError && !isTransient(error)) throw error;
    }
    if (isWanted()) onConnection?.(false);
    await pause(backoff(failures, 100, 3000), signal);
  }
}
