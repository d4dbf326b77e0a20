import { hash } from 'node:crypto';
import { Unreadable, linesOf, type Line } from './lines';

/** A group ends with the line that takes it to either limit, so it fits a page of a store. */
const GROUP_LINES = 500;
const GROUP_LENGTH = 1024 * 1024;

/**
 * Reads a file's lines in groups, any number of times. It keeps a digest of each group, so a later
 * reading gives only the very lines that the first gave, and what was checked then still holds.
 */
export class LineGroups {
  private readonly digests: string[] = [];

  constructor(private readonly path: string) {}

  async *read(): AsyncIterable<Line[]> {
    for await (const group of groupsOf(linesOf(this.path))) {
      this.digests.push(digestOf(group));
      yield group;
    }
  }

  async *readAgain(): AsyncIterable<Line[]> {
    let count = 0;
    for await (const group of groupsOf(linesOf(this.path))) {
      if (digestOf(group) !== this.digests[count++]) throw this.changed();
      yield group;
    }
    if (count !== this.digests.length) throw this.changed();
  }

  private changed(): Unreadable {
    return new Unreadable(
      `${this.path} changed while it was read. Let nothing write to it, and try again.`,
    );
  }
}

function digestOf(group: readonly Line[]): string {
  return hash('sha256', group.map(({ text }) => text).join('\n'));
}

async function* groupsOf(lines: AsyncIterable<Line>): AsyncIterable<Line[]> {
  const group: Line[] = [];
  let length = 0;
  try {
    for await (const line of lines) {
      length += line.text.length;
      if (group.push(line) < GROUP_LINES && length < GROUP_LENGTH) continue;
      yield group.splice(0);
      length = 0;
    }
  } catch (error) {
    // The lines before the damage tell the reader how far the file is whole.
    if (group.length > 0) yield group;
    throw error;
  }
  if (group.length > 0) yield group;
}
