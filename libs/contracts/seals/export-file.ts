import { z } from 'zod';
import { EnvelopeView, SelectionView } from '../views/audit';
import { EXPORT_FORMAT } from '../vocabulary/export';
import { pieceIn, type Piece } from './artifact-bytes';
import { LineGroups } from './line-groups';
import { Unreadable, excessOfLine, jsonIn, linesOf, type Line } from './lines';
import type { Stored } from './seal';

/** Only an export with artifacts has this version, so that all others stay readable to every verifier. */
export const VERSION_WITH_ARTIFACTS = 2;

const header = z.object({
  format: z.literal(EXPORT_FORMAT),
  version: z.int(),
  exportedAt: z.string(),
  /** Null means the whole log. */
  selection: SelectionView.nullable(),
  events: z.int(),
  last: z.object({ stream: z.string(), revision: z.int() }).nullable(),
  /** Only a backup has these settings of its server. They are encrypted with the deployment key. */
  settings: z.string().optional(),
});
const envelope = EnvelopeView.omit({ position: true }).extend({
  revision: z.int32().min(0),
  hash: z.string().regex(/^[0-9a-f]{64}$/),
});

export type ExportHeader = z.infer<typeof header>;

/** Returns the envelope in the text, if any. It stays unchanged, since its hash covers every field. */
export function envelopeIn(text: string): Stored | undefined {
  const value = jsonIn(text);
  return envelope.safeParse(value).success ? (value as unknown as Stored) : undefined;
}

/**
 * Tells whether every store gives an envelope back as it was given. PostgreSQL would drop an
 * unknown field, rewrite an id and replace a lone surrogate, and each of these breaks the hash.
 */
export function isStorable(event: Stored): boolean {
  const { id, stream, type, at, principalId, correlationId, causationId } = event;
  return (
    Object.keys(event).every((field) => Object.hasOwn(EnvelopeView.shape, field)) &&
    /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(id) &&
    !/\p{Surrogate}/u.test([stream, type, at, principalId, correlationId, causationId].join())
  );
}

interface ArtifactReading {
  readonly onPiece: (piece: Piece) => void;
  readonly onDamage: (problem: string) => void;
}

/** Reads an export, also one that was compressed with gzip or saved again on Windows. */
export class ExportFile {
  private constructor(
    private readonly lines: LineGroups,
    readonly header: ExportHeader,
  ) {}

  static async open(path: string): Promise<ExportFile> {
    for await (const { text } of linesOf(path)) {
      const first = jsonIn(text);
      const { format, version = 0 } =
        header.pick({ format: true, version: true }).safeParse(first).data ?? {};
      if (version > VERSION_WITH_ARTIFACTS)
        throw new Unreadable(`${path} is an export of version ${version}. Upgrade Throughline.`);
      const { data } = header.safeParse(first);
      if (data) return new ExportFile(new LineGroups(path), data);
      const flaw =
        excessOfLine(text) ?? `is ${format ? 'a damaged' : 'not the'} header of an export`;
      throw new Unreadable(`The first line of ${path} ${flaw}.`);
    }
    throw new Unreadable(`${path} is empty.`);
  }

  get holdsArtifacts(): boolean {
    return this.header.version === VERSION_WITH_ARTIFACTS;
  }

  /**
   * Reads the file for the first time, and reports whatever in it is not an event. Without
   * `artifacts`, it stops where their bytes begin.
   */
  async read(
    onEvent: (event: Stored) => void,
    onDamage: (problem: string) => void,
    artifacts?: ArtifactReading,
  ): Promise<void> {
    const { events, last: promised } = this.header;
    let last: Stored | undefined;
    let lastPiece: Piece | undefined;
    let count = 0;
    const isPastLog = (): boolean => this.holdsArtifacts && (count >= events || !!lastPiece);
    const lastEvent = (): string =>
      last ? `${last.stream}, revision ${last.revision}` : 'its header';
    const place = (): string =>
      lastPiece ? `a piece of the artifact ${lastPiece.artifact}` : lastEvent();
    const report = (problem: string): void => {
      (isPastLog() ? artifacts?.onDamage : onDamage)?.(problem);
    };
    const take = ({ text, number, isWhole }: Line): void => {
      const event = isPastLog() ? undefined : envelopeIn(text);
      const piece = !event && this.holdsArtifacts && pieceIn(text);
      const flaw = `is not ${isPastLog() ? 'a piece of an artifact' : 'an event'}`;
      if (event) onEvent((last = event));
      else if (piece) artifacts?.onPiece((lastPiece = piece));
      else if (isWhole) report(`Line ${number}, after ${place()}, ${excessOfLine(text) ?? flaw}.`);
      else report(`The file is cut off: it ends within line ${number}, after ${place()}.`);
      if (!isPastLog()) count += 1;
    };
    try {
      for await (const group of afterHeader(this.lines.read())) {
        group.forEach(take);
        if (!artifacts && isPastLog()) break;
      }
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      report(`${error.message} It can be read up to ${place()}.`);
    }
    if (count === events) return;
    const end = promised ? `, up to ${promised.stream}, revision ${promised.revision}` : '';
    onDamage(
      `The ${lastPiece ? 'log' : 'file'} ends at ${lastEvent()}, with ${count} events. Its header says ${events}${end}.`,
    );
  }

  /** Reads the events again, if `read` found no damage in them. It fails before any line that has changed. */
  async *pages(): AsyncIterable<Stored[]> {
    let left = this.holdsArtifacts ? this.header.events : Infinity;
    for await (const group of afterHeader(this.lines.readAgain())) {
      const page = group.slice(0, left).map(({ text }) => JSON.parse(text) as Stored);
      if (page.length > 0) yield page;
      left -= page.length;
      if (left === 0) return;
    }
  }

  /** Reads the pieces of artifacts again, under the same conditions as `pages`. */
  async *pieces(): AsyncGenerator<Piece, void> {
    let eventsLeft = this.header.events;
    for await (const group of afterHeader(this.lines.readAgain()))
      for (const { text } of group) {
        const piece = eventsLeft-- <= 0 && pieceIn(text);
        if (piece) yield piece;
      }
  }
}

async function* afterHeader(groups: AsyncIterable<Line[]>): AsyncIterable<Line[]> {
  let headerLines = 1;
  for await (const group of groups) {
    yield group.slice(headerLines);
    headerLines = 0;
  }
}
