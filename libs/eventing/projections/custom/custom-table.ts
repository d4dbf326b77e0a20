import type { Sql } from '../../database/sql';
import type { Position } from '../../store/envelope';
import type { AnyRow } from '../projection';
import type { ModelTable } from '../read-model';
import type { Table } from '../table';

/** No table of the product begins like this, so no user's can take its place, now or in a later release. */
export function tableNameOf(projection: string): string {
  return `custom_${projection}`;
}

export function sourcesNameOf(table: string): string {
  return `${table}__sources`;
}

/** A stream's events have taken part in making a group of rows. */
export interface Source {
  readonly stream: string;
  readonly group: string;
  /** The first such event has this revision. */
  readonly revision: number;
  /** A read of the log from this position on finds that event. */
  readonly after: Position;
}

/** The table of a user's projection, with a second one that says which streams made each group. */
export class CustomTable implements ModelTable {
  readonly qualifiedName: string;
  private readonly sources: string;

  constructor(readonly rows: Table<AnyRow>) {
    this.qualifiedName = rows.qualifiedName;
    this.sources = sourcesNameOf(rows.qualifiedName);
  }

  get columns(): ModelTable['columns'] {
    return this.rows.columns;
  }

  fits(sql: Sql): Promise<boolean> {
    return this.rows.fits(sql);
  }

  rowsAfter(sql: Sql, id: string, limit: number): Promise<AnyRow[]> {
    return this.rows.rowsAfter(sql, id, limit);
  }

  async recreate(sql: Sql): Promise<void> {
    await this.rows.recreate(sql);
    await sql.query(`drop table if exists ${this.sources}`);
    await sql.query(
      `create table ${this.sources} (
         stream text collate "C", "group" text collate "C", revision integer, after text,
         primary key (stream, "group"))`,
    );
    await sql.query(`create index on ${this.sources} ("group")`);
  }

  async takePlaceOf(sql: Sql, name: string): Promise<void> {
    await this.rows.takePlaceOf(sql, name);
    await sql.query(`drop table if exists throughline.${sourcesNameOf(name)}`);
    await sql.query(`alter table ${this.sources} rename to ${sourcesNameOf(name)}`);
  }

  async groupsMadeFrom(sql: Sql, streams: readonly string[]): Promise<string[]> {
    if (streams.length === 0) return [];
    const found = await sql.query<{ group: string }>(
      `select distinct "group" from ${this.sources} where stream = any ($1)`,
      [streams],
    );
    return found.map(({ group }) => group);
  }

  /** Lists the streams that made these groups, apart from the given ones. */
  async otherSourcesOf(
    sql: Sql,
    groups: readonly string[],
    streams: readonly string[],
  ): Promise<Omit<Source, 'group'>[]> {
    if (groups.length === 0) return [];
    return sql.query(
      `select stream, min(revision) as revision, min(after collate "C") as after
       from ${this.sources}
       where "group" = any ($1) and stream <> all ($2)
       group by stream`,
      [groups, streams],
    );
  }

  async forgetSources(sql: Sql, streams: readonly string[]): Promise<void> {
    if (streams.length === 0) return;
    await sql.query(`delete from ${this.sources} where stream = any ($1)`, [streams]);
  }

  /** Of several entries for one stream and group, the first stays. */
  async addSources(sql: Sql, sources: readonly Source[]): Promise<void> {
    if (sources.length === 0) return;
    await sql.query(
      `insert into ${this.sources}
       select * from unnest($1::text[], $2::text[], $3::integer[], $4::text[])
       on conflict do nothing`,
      (['stream', 'group', 'revision', 'after'] as const).map((key) =>
        sources.map((it) => it[key]),
      ),
    );
  }
}
