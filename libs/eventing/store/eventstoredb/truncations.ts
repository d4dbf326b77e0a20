import { jsonEvent } from '@eventstore/db-client';
import { SharedChecks } from '#libs/platform/concurrency';
import type { ChainedEvent } from '../envelope';
import type { Connection } from './connection';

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
  private next = 0n;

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
      this.connection.readStream(this.name, { fromRevision: this.next }, ({ data, revision }) => {
        const { stream, before } = data as unknown as Truncation;
        this.before.set(stream, Math.max(before, this.before.get(stream) ?? 0));
        if (revision >= this.next) this.next = revision + 1n;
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
    const metadata = current?.data as { $tb?: number } | undefined;
    if ((metadata?.$tb ?? 0) >= number) return;
    const raised = jsonEvent({ type: '$metadata', data: { ...metadata, $tb: number } });
    const expected = current ? Number(current.revision) : null;
    if ((await connection.append(`$$${stream}`, [raised], expected)) !== undefined) return;
  }
}
