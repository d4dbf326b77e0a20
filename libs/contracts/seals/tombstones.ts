import { SEAL_STREAM, Seal, type Stored } from './seal';

/**
 * The format promises that these streams are never erased. Otherwise somebody who can write to the
 * store could plant a tombstone, wait for a seal, and remove a device's history unnoticed.
 */
const PERMANENT = new Set([
  ...['agent', 'chat', 'deployment', 'device', 'enrollment', 'erasure', 'notification'],
  ...['pairing_code', 'policy', 'principal', 'seal', 'sender', 'toolset', 'usage'],
]);

/**
 * A stream may lack its first events only if it has a tombstone, which is `<category>.deleted` in a
 * stream `<category>-…`. The rule names no kind, so it holds for those of later releases too.
 */
export function isTombstone({ type, stream }: Pick<Stored, 'type' | 'stream'>): boolean {
  if (!type.endsWith('.deleted')) return false;
  const [category = ''] = stream.split('-');
  return type === `${category}.deleted` && !PERMANENT.has(category);
}

interface Tombstone extends Pick<Stored, 'revision' | 'hash'> {
  readonly eventsBefore: number;
}

/**
 * Finds the streams that were erased while a log was being read. The reader then holds events that
 * the store has dropped, and whatever keeps them would bring erased content back.
 */
export class ErasedStarts {
  private readonly eventsHeld = new Map<string, number>();
  private readonly unsealed = new Map<string, Tombstone>();
  private readonly sealed = new Map<string, Tombstone>();

  /** This many of the events that were noted are erased. */
  get events(): number {
    return [...this.sealed.values()].reduce((sum, { eventsBefore }) => sum + eventsBefore, 0);
  }

  get tombstoneHashes(): string[] {
    return [...this.sealed.values()].map(({ hash }) => hash);
  }

  note(event: Stored): void {
    const { stream, revision, hash } = event;
    const eventsBefore = this.eventsHeld.get(stream) ?? 0;
    this.eventsHeld.set(stream, eventsBefore + 1);
    if (eventsBefore > 0 && isTombstone(event))
      this.unsealed.set(stream, { revision, hash, eventsBefore });
    if (stream === SEAL_STREAM && this.unsealed.size > 0) this.noteSeal(event);
  }

  covers({ stream, revision }: Pick<Stored, 'stream' | 'revision'>): boolean {
    return revision < (this.sealed.get(stream)?.revision ?? 0);
  }

  /** Only a sealed tombstone excuses a missing start. Until its seal, the store drops nothing. */
  private noteSeal({ data }: Stored): void {
    for (const { stream, revision } of Seal.safeParse(data).data?.heads ?? []) {
      const tombstone = this.unsealed.get(stream);
      if (!tombstone || revision < tombstone.revision) continue;
      this.unsealed.delete(stream);
      this.sealed.set(stream, tombstone);
    }
  }
}
