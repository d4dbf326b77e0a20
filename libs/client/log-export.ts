import { EXPORT_FORMAT, EXPORT_VERSION, SEAL_STREAM } from '#libs/contracts/vocabulary';
import { reconnecting } from './frames';
import type { Schemas } from './routes';
import type { Transport } from './transport';

const CHUNK_LENGTH = 64 * 1024;
const MAX_FAILURES = 12;

/** Builds the text of an export. The header counts the events, so read the body first. */
export class LogExport {
  private readonly exportedAt = new Date().toISOString();
  private last: { stream: string; revision: number } | null = null;
  private cursor: string | undefined;
  events = 0;

  constructor(
    private readonly transport: Transport,
    /** This comes from `GET /v1/audit/selection`. Null exports the whole log. */
    private readonly selection: Schemas['Selection'] | null = null,
  ) {}

  /** Reads the log up to the present. A further call adds what has been stored since. */
  async *body(
    signal?: AbortSignal,
    onEvent?: (event: Schemas['StoredEvent']) => void,
  ): AsyncIterable<string> {
    let text = '';
    for await (const event of this.unread(signal)) {
      this.last = { stream: event.stream, revision: event.revision };
      this.events += 1;
      onEvent?.(event);
      text += `${JSON.stringify(event)}\n`;
      if (text.length < CHUNK_LENGTH) continue;
      yield text;
      text = '';
    }
    signal?.throwIfAborted();
    yield text;
  }

  /** The header is complete only once the body has been read. */
  get header(): string {
    return this.headerWith({});
  }

  /** A writer that adds to the body, or leaves events out, gives the fields that differ. */
  headerWith(fields: object): string {
    const { exportedAt, selection, events, last } = this;
    const format = { format: EXPORT_FORMAT, version: EXPORT_VERSION };
    return `${JSON.stringify({ ...format, exportedAt, selection, events, last, ...fields })}\n`;
  }

  private async *unread(signal?: AbortSignal): AsyncIterable<Schemas['StoredEvent']> {
    const filter = this.selection && {
      streams: [SEAL_STREAM, ...this.selection.streams].join(),
      streamsOf: this.selection.principals.join() || undefined,
    };
    let failures = 0;
    const onConnection = (isOpen: boolean): void => {
      if (!isOpen && ++failures > MAX_FAILURES)
        throw new Error('The server went away before the end of the log.');
    };
    const frames = reconnecting(this.transport, '/v1/audit/feed', { signal, onConnection }, () => ({
      query: { ...filter, cursor: this.cursor },
    }));
    for await (const { id, data } of frames) {
      if (id === undefined) return;
      [this.cursor, failures] = [id, 0];
      yield data as Schemas['StoredEvent'];
    }
  }
}
