import type { EventDeclaration, StreamDeclaration } from '#libs/contracts';
import type { ChainedEvent } from './envelope';

export interface DomainEvent {
  readonly type: string;
  readonly data: object;
}

/** Folds and projectors see a stored event like this: typed, and in its current version. */
export type Recorded<E extends DomainEvent, Stored extends ChainedEvent = ChainedEvent> = E &
  Omit<Stored, 'type' | 'data'>;

/** Reads the events of one kind of stream, and knows the version in which each is written. */
export class Catalogue<E extends DomainEvent> {
  private readonly declarations: ReadonlyMap<string, EventDeclaration>;

  constructor({ events }: StreamDeclaration<Readonly<Record<E['type'], EventDeclaration>>>) {
    this.declarations = new Map(Object.entries(events));
  }

  versionOf(type: E['type']): number {
    return (this.declarations.get(type)?.earlier.length ?? 0) + 1;
  }

  /**
   * Returns the event in its current version, or undefined if it is another catalogue's. The data
   * is not checked against its schema, so whatever a release has stored can be read.
   */
  readonly read = <Stored extends ChainedEvent>(
    envelope: Stored,
  ): Recorded<E, Stored> | undefined => {
    const earlier = this.declarations.get(envelope.type)?.earlier;
    if (!earlier) return undefined;
    const current = earlier.length + 1;
    if (envelope.schemaVersion === current) return envelope as unknown as Recorded<E, Stored>;
    if (envelope.schemaVersion > current) {
      throw new Error(
        `${envelope.stream} holds ${envelope.type} in version ${envelope.schemaVersion}, ` +
          `and this code knows only up to version ${current}. Upgrade Throughline.`,
      );
    }
    const data = earlier
      .slice(envelope.schemaVersion - 1)
      .reduce<unknown>((older, { upcast }) => upcast(older as never), envelope.data);
    return { ...envelope, schemaVersion: current, data } as unknown as Recorded<E, Stored>;
  };
}
