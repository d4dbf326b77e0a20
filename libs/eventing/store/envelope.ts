import { v7 as uuidv7 } from 'uuid';
import { digestOf, envelopeHash } from '#libs/platform/json';

/** A position is a place in one store's feed. It is a fixed-width string that sorts bytewise. */
export type Position = string;

/** Sorts before the position of every event. */
export const BEGINNING: Position = '';

export interface Actor {
  readonly kind: string;
  readonly id: string;
}

interface EventDraft {
  readonly type: string;
  readonly schemaVersion: number;
  readonly at: string;
  readonly principalId: string | null;
  readonly actor: Actor | null;
  readonly correlationId: string | null;
  readonly causationId: string | null;
  readonly data: unknown;
}

/** A chained event has its place in a stream's hash chain, and is the same in every store. */
export interface ChainedEvent extends EventDraft {
  readonly id: string;
  readonly stream: string;
  readonly revision: number;
  readonly prevHash: string | null;
  readonly hash: string;
}

export interface Envelope extends ChainedEvent {
  readonly position: Position;
}

/** The tip is the end of a stream, and is all that is needed to continue its chain. */
export type Tip = Pick<ChainedEvent, 'revision' | 'hash'>;

export const hashOf: (event: Omit<ChainedEvent, 'hash'>) => string = envelopeHash;

/**
 * Builds an envelope with its keys in the order that every store gives. Naming each field is
 * several times faster than a spread.
 */
export function envelopeAt(
  position: Position,
  {
    id,
    stream,
    revision,
    schemaVersion,
    at,
    principalId,
    actor,
    correlationId,
    causationId,
    prevHash,
    hash,
  }: Omit<ChainedEvent, 'type' | 'data'>,
  type: string,
  data: unknown,
): Envelope {
  return {
    id,
    stream,
    revision,
    position,
    type,
    schemaVersion,
    at,
    principalId,
    actor,
    correlationId,
    causationId,
    data,
    prevHash,
    hash,
  };
}

/** Links drafts to the end of a stream, or begins the stream where there is no tip. */
export function chain(
  stream: string,
  tip: Tip | null,
  drafts: readonly EventDraft[],
): ChainedEvent[] {
  let previous = tip;
  return drafts.map((draft) => {
    // Spreading the draft would cost half as much again as hashing it. With the fields in their
    // canonical order, sorting them takes one pass.
    const unhashed = {
      actor: draft.actor,
      at: draft.at,
      causationId: draft.causationId,
      correlationId: draft.correlationId,
      data: draft.data,
      id: uuidv7(),
      prevHash: previous?.hash ?? null,
      principalId: draft.principalId,
      revision: previous ? previous.revision + 1 : 0,
      schemaVersion: draft.schemaVersion,
      stream,
      type: draft.type,
    };
    const event = Object.assign(unhashed, { hash: digestOf(unhashed) });
    previous = event;
    return event;
  });
}
