import { EXPORT_FORMAT, EXPORT_VERSION, SEAL_STREAM } from '#libs/contracts/vocabulary';
import { readLog } from './audit-feed';
import type { Schemas } from './routes';
import type { Transport } from './transport';

const CHUNK_LENGTH = 64 * 1024;

/** Builds the text of an export. The header counts the events, so read the body first. */
export class LogExport {
  private readonly exportedAt = new Date().toISOString();
  private last: { stream: string; revision: number } | null = null;
  events = 0;

  constructor(
    private readonly transport: Transport,
    /** This comes from `GET /v1/audit/selection`. Null exports the whole log. */
    private readonly selection: Schemas['Selection'] | null = null,
  ) {}

  async *body(
    signal?: AbortSignal,
    onEvent?: (event: Schemas['StoredEvent']) => void,
  ): AsyncIterable<string> {
    const query = this.selection && {
      streams: [SEAL_STREAM, ...this.selection.streams].join(),
      streamsOf: this.selection.principals.join() || undefined,
    };
    let text = '';
    for await (const event of readLog(this.transport, { ...query, signal })) {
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
    const { exportedAt, selection, events, last } = this;
    return `${JSON.stringify({ format: EXPORT_FORMAT, version: EXPORT_VERSION, exportedAt, selection, events, last })}\n`;
  }
}
