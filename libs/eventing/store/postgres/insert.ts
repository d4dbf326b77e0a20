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

/** JSON holds no raw line break, so sending it as lines spares us from escaping all its quotes. */
const APPEND = `
  select json_agg(stored_stream) as streams, min(stored_position) as position
  from throughline.append_events(
    $1, $2, $3, $4, $5, $6, $7, $8, string_to_array($9, E'\\n', '${ABSENT}')::json[], $10, $11,
    string_to_array($12, E'\\n')::json[], $13, $14, $15, $16, $17, $18
  )`;

/**
 * Encodes the events for one statement, and returns the function that sends it. `writer` is the
 * payload of its notification.
 */
export function prepareInsert(
  rows: readonly Insertion[],
  conditions: readonly Condition[] = [],
  writer = '',
): (sql: Sql) => Promise<Inserted> {
  const column = (field: Exclude<keyof ChainedEvent, 'actor' | 'data'>): string =>
    arrayOf(rows.map(({ event }) => event[field]));
  const values = [
    arrayOf(rows.map(({ expectedRevision }) => expectedRevision)),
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
  ];
  return async (sql) => {
    const [stored] = await sql.query<{ streams: string[] | null; position: string | null }>(
      APPEND,
      values,
    );
    return { streams: new Set(stored?.streams), position: Number(stored?.position) };
  };
}

/** Writes an array as PostgreSQL reads it. The driver would do that only as it sends, and slowly. */
function arrayOf(values: readonly (string | number | null)[]): string {
  const elements = values.map((value) =>
    typeof value === 'string' ? `"${value.replace(/["\\]/g, '\\$&')}"` : (value ?? 'NULL'),
  );
  return `{${elements.join()}}`;
}
