import { getHeapStatistics } from 'node:v8';
import {
  ExportFile,
  Unreadable,
  VERSION_WITH_ARTIFACTS,
  isTombstone,
  linesOf,
  type ExportHeader,
} from '#libs/contracts/seals';
import { eventReader, type Envelope } from '#libs/eventing/projections/pure';
import { isJsonObject } from '#libs/platform/json';

const PAGE_EVENTS = 1000;
/** Beyond this share of the heap, the events are not kept, and each fold reads the file again. */
const HEAP_SHARE = 0.5;

/** Gives the events of an export as a projection sees them. It checks no hash: `audit verify` does. */
export class ExportedLog {
  /** Each of these streams has a tombstone at this revision, and still has events before it. */
  readonly unfinishedErasures = new Map<string, number>();
  /** If the file could not be read to its end, this says why. */
  damage: string | undefined;
  private kept: Envelope[][] | undefined;

  private constructor(
    private readonly path: string,
    readonly header: ExportHeader,
    private keeps: boolean,
  ) {}

  /** With `keeps`, the events stay in memory for the next fold. */
  static async open(path: string, { keeps }: { keeps: boolean }): Promise<ExportedLog> {
    return new ExportedLog(path, (await ExportFile.open(path)).header, keeps);
  }

  async *pages(): AsyncIterable<readonly Envelope[]> {
    if (this.kept) return yield* this.kept;
    const pages = [];
    const begun = new Set<string>();
    for await (const page of this.read()) {
      for (const event of page) {
        if (isTombstone(event) && begun.has(event.stream))
          this.unfinishedErasures.set(event.stream, event.revision);
        begun.add(event.stream);
      }
      const heap = getHeapStatistics();
      this.keeps &&= heap.used_heap_size < HEAP_SHARE * heap.heap_size_limit;
      if (this.keeps) pages.push(page);
      else pages.length = 0;
      yield page;
    }
    if (this.keeps) this.kept = pages;
  }

  private async *read(): AsyncIterable<Envelope[]> {
    const { events: promised, version } = this.header;
    const current = eventReader();
    const page: Envelope[] = [];
    let count = -1;
    try {
      for await (const { text, number } of linesOf(this.path)) {
        // The bytes of artifacts follow the events.
        if (count === promised && version === VERSION_WITH_ARTIFACTS) break;
        if (count++ < 0) continue;
        if (page.push(current(envelopeIn(text, number))) === PAGE_EVENTS) yield page.splice(0);
      }
      if (count !== promised)
        throw new Unreadable(`The file has ${count} events, but its header says ${promised}.`);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.damage = error.message;
    }
    yield page;
  }
}

/** The verifier's own parser also looks for forgeries, and takes several times as long. */
function envelopeIn(text: string, line: number): Envelope {
  try {
    const value: unknown = JSON.parse(text);
    if (isJsonObject(value) && isJsonObject(value.data)) {
      const { stream, type, at, revision, schemaVersion } = value;
      const hasTexts = [stream, type, at].every((it) => typeof it === 'string');
      if (hasTexts && Number.isInteger(revision) && Number.isInteger(schemaVersion))
        return value as unknown as Envelope;
    }
  } catch {
    // A line that is not JSON gets the same message as any other that is not an event.
  }
  throw new Unreadable(`Line ${line} is not an event.`);
}
