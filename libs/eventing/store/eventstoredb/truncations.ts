import { SharedChecks } from '#libs/platform/concurrency';
import type { ChainedEvent } from '../envelope';
import type { Connection } from './connection';
import { jsonOf, noteOf } from './records';

interface Truncation {
  readonly stream: string;
  readonly before: number;
}

/**
 * A truncated event leaves its stream at once, but stays in `$all` until a scavenge. So each
 * truncation is also noted in one stream, which every reader of `$all` uses as a filter.
 */
export class Truncations {
  private readonly before = new Map<string, number>();
  private readonly checks = new SharedChecks<void>();
  private next = 0;

  constructor(
    private readonly connection: Connection,
    private readonly name: string,
  ) {}

  note(stream: string, before: number): Promise<void> {
    return this.connection.note(this.name, 'truncated', { stream, before });
  }

  /** Learns of every truncation that was acknowledged before this call. */
  refresh(): Promise<void> {
    return this.checks.run('', () =>
      this.connection.read({ stream: this.name, from: this.next }, (record) => {
        const { stream, before } = jsonOf(record) as Truncation;
        this.before.set(stream, Math.max(before, this.before.get(stream) ?? 0));
        this.next = Math.max(this.next, record.number + 1);
        return true;
      }),
    );
  }

  removed({ stream, revision }: Pick<ChainedEvent, 'stream' | 'revision'>): boolean {
    return revision < (this.before.get(stream) ?? 0);
  }
}

/** Raises a stream's `$tb` by compare-and-set, since lowering it would bring events back. */
export async function hideBefore(
  connection: Connection,
  stream: string,
  number: number,
): Promise<void> {
  for (;;) {
    const current = await connection.last(`$$${stream}`);
    const metadata = current && (jsonOf(current) as { $tb?: number });
    if ((metadata?.$tb ?? 0) >= number) return;
    const raised = noteOf('$metadata', { ...metadata, $tb: number });
    const expected = current?.number ?? null;
    if ((await connection.append(`$$${stream}`, [raised], expected)) !== undefined) return;
  }
}
