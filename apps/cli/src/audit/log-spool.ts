import { createReadStream, createWriteStream } from 'node:fs';
import { rename } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { LogExport, type Client } from '#libs/client';
import {
  ArtifactList,
  ErasedStarts,
  Verifier,
  linesOf,
  type ExportHeader,
  type Report,
  type Stored,
} from '#libs/contracts/seals';
import { BRIEF_MS, PhaseBars } from '../progress';

/** Collects an export's events in a temporary file, since the header that counts them comes first. */
export class LogSpool {
  readonly artifacts = new ArtifactList();
  private readonly erased = new ErasedStarts();
  private readonly reading: LogExport;
  private verifier: Verifier;

  constructor(
    client: Client,
    private readonly selection: ExportHeader['selection'],
    private readonly file: string,
    private readonly signal: AbortSignal,
  ) {
    this.reading = new LogExport(client, selection);
    this.verifier = new Verifier(selection);
  }

  /** Adds the events that the spool lacks, up to the present. */
  async catchUp(): Promise<void> {
    const { reading, signal } = this;
    const bars = new PhaseBars('events', BRIEF_MS);
    const lines = reading.body(signal, (event) => {
      this.verifier.take(event);
      this.artifacts.note(event);
      this.erased.note(event);
      if (reading.events % 1000 === 0) bars.show('exporting', reading.events);
    });
    const target = createWriteStream(this.file, { flags: 'a', mode: 0o600 });
    await pipeline(lines, target, { signal }).finally(bars.stop);
  }

  /** Drops what was erased during the reading. Any problem that is left is the log's own. */
  async finish(): Promise<Report> {
    if (this.erased.events > 0) {
      this.verifier = new Verifier(this.selection);
      const kept = `${this.file}.kept`;
      const { signal } = this;
      await pipeline(this.unerasedLines(), createWriteStream(kept, { mode: 0o600 }), { signal });
      await rename(kept, this.file);
    }
    return this.verifier.finish();
  }

  async *text(header: Partial<ExportHeader>): AsyncIterable<Buffer | string> {
    yield this.reading.headerWith({ ...header, events: this.reading.events - this.erased.events });
    yield* createReadStream(this.file);
  }

  private async *unerasedLines(): AsyncIterable<string> {
    for await (const { text } of linesOf(this.file)) {
      const event = JSON.parse(text) as Stored;
      if (this.erased.covers(event)) continue;
      this.verifier.take(event);
      yield `${text}\n`;
    }
  }
}
