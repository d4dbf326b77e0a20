import { deepStrictEqual } from 'node:assert';
import { SESSION_STREAM, type SessionEvent } from '#libs/contracts';
import { isTombstone } from '#libs/contracts/seals';
import {
  RowFold,
  byId,
  checkDefinition,
  eventReader,
  withoutErased,
  type AnyRow,
  type Envelope,
  type Identified,
  type Projection as AnyProjection,
} from '#libs/eventing/projections/pure';
import { sessionEvents, type Event } from './events';
import type { Projection } from './projection';

const FIRST_INSTANT = Date.parse('2030-01-01T00:00:00Z');

type Part<Value> = Value extends readonly unknown[]
  ? Value
  : Value extends object
    ? { readonly [Key in keyof Value]?: Part<Value[Key]> }
    : Value;

type DraftOf<Stored> = Stored extends Event
  ? Pick<Stored, 'type'> &
      Partial<Omit<Envelope, 'type' | 'data' | 'schemaVersion'>> & {
        readonly data?: Part<Stored['data']>;
      }
  : never;

/** An event for a test needs only its type, and the fields that the projection reads. */
export type EventDraft = DraftOf<Event>;

export interface Given<Row> {
  /** The rows are in the order of their ids. */
  readonly rows: readonly Row[];
  /** Returns the outcome of these further events. */
  when(...events: readonly EventDraft[]): Given<Row>;
  /** Throws unless the table holds exactly these rows, in any order. */
  thenRows(expected: readonly Row[]): void;
}

/** Folds the events as a server would, with the same checks and the same erasures. */
export function given<Row extends Identified>(
  projection: Projection<Row>,
  events: readonly EventDraft[] = [],
): Given<Row> {
  const unchecked = projection as unknown as AnyProjection<AnyRow>;
  checkDefinition(unchecked);
  const envelopes = envelopesOf(events).map(eventReader());
  const tombstones = envelopes
    .filter(isTombstone)
    .map(({ stream, revision }) => [stream, revision] as const);
  const fold = new RowFold(unchecked);
  fold.take(withoutErased(envelopes, new Map(tombstones)));
  const rows = fold.rows as unknown as Row[];
  return {
    rows,
    when: (...later) => given(projection, [...events, ...later]),
    thenRows(expected) {
      deepStrictEqual(rows, expected.toSorted(byId));
    },
  };
}

function envelopesOf(drafts: readonly EventDraft[]): Envelope[] {
  const revisions = new Map<string, number>();
  return drafts.map((draft, n) => {
    const { type, data = {} } = draft;
    const category = type in SESSION_STREAM.events ? 'session' : type.replace(/\..*/, '');
    const { stream = `${category}-1`, revision = revisions.get(stream) ?? 0 } = draft;
    revisions.set(stream, revision + 1);
    return {
      id: `event-${n + 1}`,
      position: String(n + 1).padStart(19, '0'),
      at: new Date(FIRST_INSTANT + n * 1000).toISOString(),
      principalId: '1',
      actor: null,
      correlationId: null,
      causationId: null,
      prevHash: null,
      hash: '',
      schemaVersion: sessionEvents.versionOf(type as SessionEvent['type']),
      ...draft,
      stream,
      revision,
      // The log holds JSON, and the test's own objects must not be frozen.
      data: JSON.parse(JSON.stringify(data)) as unknown,
    };
  });
}
