import { z } from 'zod';
import { EnvelopeView, SelectionView } from '../views/audit';
import { EXPORT_FORMAT, EXPORT_VERSION } from '../vocabulary/export';
import { LineGroups } from './line-groups';
import { Unreadable, excessOfLine, jsonIn, linesOf, type Line } from './lines';
import type { Stored } from './seal';

const header = z.object({
  format: z.literal(EXPORT_FORMAT),
  version: z.int(),
  exportedAt: z.string(),
  /** Null means the whole log. */
  selection: SelectionView.nullable(),
  events: z.int(),
  last: z.object({ stream: z.string(), revision: z.int() }).nullable(),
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
      if (version > EXPORT_VERSION)
        throw new Unreadable(`${path} is an export of version ${version}. Upgrade Throughline.`);
      const { data } = header.safeParse(first);
      if (data) return new ExportFile(new LineGroups(path), data);
      const flaw =
        excessOfLine(text) ?? `is ${format ? 'a damaged' : 'not the'} header of an export`;
      throw new Unreadable(`The first line of ${path} ${flaw}.`);
    }
    throw new Unreadable(`${path} is empty.`);
  }

  /** Reads the file for the first time, and reports whatever in it is not an event. */
  async read(onEvent: (event: Stored) => void, onDamage: (problem: string) => void): Promise<void> {
    let last: Stored | undefined;
    let count = -1;
    const place = (): string => (last ? `${last.stream}, revision ${last.revision}` : 'its header');
    const take = ({ text, number, isWhole }: Line): void => {
      const event = envelopeIn(text);
      if (event) onEvent((last = event));
      else if (isWhole)
        onDamage(`Line ${number}, after ${place()}, ${excessOfLine(text) ?? 'is not an event'}.`);
      else onDamage(`The file is cut off: it ends within line ${number}, after ${place()}.`);
    };
    try {
      for await (const group of this.lines.read())
        for (const line of group) if (count++ >= 0) take(line);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      onDamage(`${error.message} It can be read up to ${place()}.`);
    }
    const { events, last: promised } = this.header;
    if (count === events) return;
    const end = promised ? `, up to ${promised.stream}, revision ${promised.revision}` : '';
    onDamage(`The file ends at ${place()}, with ${count} events. Its header says ${events}${end}.`);
  }

  /** Reads a file again in which `read` found no damage. It fails before any line that has changed. */
  async *pages(): AsyncIterable<Stored[]> {
    let headerLines = 1;
    for await (const group of this.lines.readAgain()) {
      const page = group.slice(headerLines).map(({ text }) => JSON.parse(text) as Stored);
      headerLines = 0;
      if (page.length > 0) yield page;
    }
  }
}
