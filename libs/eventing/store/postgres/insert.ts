import type { Sql } from '../../database/database';
import type { ChainedEvent } from '../envelope';
import type { Precondition } from '../event-store';

export interface Insertion {
  readonly event: ChainedEvent;
  readonly json: string;
  /** The event's stream must end here before the statement. */
  readonly expectedRevision: number | null;
}

/** The events of the `dependent` stream are stored only if this precondition holds. */
type Condition = Precondition & { readonly dependent: string };

interface Inserted {
  /** These streams ended where they were expected to. */
  readonly streams: ReadonlySet<string>;
  /** Their first event has this position. The others follow in the given order, without a gap. */
  readonly position: number;
}

/** This stands for an SQL null among lines of JSON. */
const ABSENT = '-';

/** JSON holds no raw line break, so joining it by lines spares us from escaping all its quotes. */
const linesOf = (parameter: string): string =>
  `string_to_array(${parameter}, E'\\n', '${ABSENT}')::json[]`;

const APPEND = `
  select json_agg(stored_stream) as streams, min(stored_position) as position
  from throughline.append_events($1, $2, $3, $4, $5, $6, $7, $8, ${linesOf('$9')}, $10, $11,
                                 ${linesOf('$12')}, $13, $14, $15, $16, $17, $18)`;

/** Inserts the events in one statement. `writer` is the payload of its notification. */
export async function insertEvents(
  sql: Sql,
  rows: readonly Insertion[],
  conditions: readonly Condition[] = [],
  writer = '',
): Promise<Inserted> {
  const column = (field: keyof ChainedEvent): unknown[] => rows.map(({ event }) => event[field]);
  const [stored] = await sql.query<{ streams: string[] | null; position: string | null }>(APPEND, [
    rows.map(({ expectedRevision }) => expectedRevision),
    column('stream'),
    column('revision'),
    column('id'),
    column('type'),
    column('schemaVersion'),
    column('at'),
    column('principalId'),
    rows.map(({ event }) => (event.actor ? JSON.stringify(event.actor) : ABSENT)).join('\n'),
    column('correlationId'),
    column('causationId'),
    rows.map(({ json }) => json).join('\n'),
    column('prevHash'),
    column('hash'),
    writer,
    conditions.map(({ dependent }) => dependent),
    conditions.map(({ stream }) => stream),
    conditions.map(({ revision }) => revision),
  ]);
  return { streams: new Set(stored?.streams), position: Number(stored?.position) };
}
