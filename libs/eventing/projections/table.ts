import type { Sql } from '../database/sql';
import { batchesOf } from './batches';

/** Keeps a statement far below the query timeout, even if all of its text is indexed by word. */
const CHARACTERS_PER_STATEMENT = 512 * 1024;

/**
 * `text` is for ids, instants and fixed words, and sorts bytewise. Whatever a user wrote goes into
 * `json`, the only type that holds NUL and lone surrogates. `jsonb` is for lists to search in.
 * `float8` holds every whole number that JavaScript does.
 */
export const COLUMN_TYPES = ['text', 'integer', 'float8', 'boolean', 'json', 'jsonb'] as const;
export type ColumnType = (typeof COLUMN_TYPES)[number];

export interface Column<Field extends string = string> {
  readonly field: Field;
  readonly name: string;
  readonly type: ColumnType;
}

/** Describes a read model's table. Fields are camelCase in code and snake_case in SQL. */
export class Table<Row> {
  readonly columns: readonly Column<keyof Row & string>[];
  readonly qualifiedName: string;
  /** This select list yields a `Row`. */
  readonly fields: string;

  constructor(
    readonly name: string,
    readonly types: Readonly<Record<keyof Row, ColumnType>>,
    /** Each entry is the SQL that follows `create index on <table>`. */
    readonly indexes: readonly string[] = [],
    /** These define columns that PostgreSQL computes from the others. A `Row` does not hold them. */
    readonly generated: readonly string[] = [],
    schema = 'throughline',
  ) {
    this.qualifiedName = `${schema}.${name}`;
    this.columns = (Object.keys(types) as (keyof Row & string)[]).map((field) => ({
      field,
      name: columnName(field),
      type: types[field],
    }));
    this.fields = this.fieldsOf({ shape: types });
  }

  /** Returns a select list of those columns that are also fields of the view. */
  fieldsOf(view: { readonly shape: object }): string {
    return this.columns
      .filter(({ field }) => field in view.shape)
      .map(({ name, field }) => `${this.name}.${name} as "${field}"`)
      .join(', ');
  }

  /** Tells whether the existing table, of whichever version, has all of this one's columns. */
  async fits(sql: Sql): Promise<boolean> {
    const missing = await sql.query(
      `select name, type::regtype from unnest($2::text[], $3::text[]) as wanted (name, type)
       except
       select attname, atttypid from pg_attribute where attrelid = to_regclass($1)`,
      [
        this.qualifiedName,
        this.columns.map(({ name }) => name),
        this.columns.map(({ type }) => type),
      ],
    );
    return missing.length === 0;
  }

  at(name: string, schema?: string): Table<Row> {
    return new Table(name, this.types, this.indexes, this.generated, schema);
  }

  async recreate(sql: Sql): Promise<void> {
    const columns = this.columns
      .map(({ name, type }) => `"${name}" ${type === 'text' ? 'text collate "C"' : type}`)
      .concat(this.generated);
    await sql.query(`drop table if exists ${this.qualifiedName}`);
    await sql.query(`create table ${this.qualifiedName} (${columns.join(', ')}, primary key (id))`);
    for (const index of this.indexes) {
      await sql.query(`create index on ${this.qualifiedName} ${index}`);
    }
  }

  /** Drops the table of that name, and takes its name. */
  async takePlaceOf(sql: Sql, name: string): Promise<void> {
    await sql.query(`drop table if exists throughline.${name}`);
    await sql.query(`alter table ${this.qualifiedName} rename to ${name}`);
  }

  async rowsWhere(sql: Sql, field: keyof Row & string, values: readonly string[]): Promise<Row[]> {
    if (values.length === 0) return [];
    return sql.query<Row & object>(
      `select ${this.fields} from ${this.qualifiedName} where "${columnName(field)}" = any ($1)`,
      [values],
    );
  }

  async upsert(sql: Sql, rows: readonly Row[]): Promise<void> {
    if (rows.length === 0) return;
    const names = this.columns.map(({ name }) => `"${name}"`);
    const encoded = rows.map((row) =>
      this.columns.map(({ field, type }) => encode(row[field], type)),
    );
    for (const batch of batchesOf(encoded, CHARACTERS_PER_STATEMENT, lengthOf)) {
      await sql.query(
        `insert into ${this.qualifiedName} (${names.join(', ')})
         select * from unnest(${this.columns.map(({ type }, n) => `$${n + 1}::${type}[]`).join(', ')})
         on conflict (id) do update set ${names.map((name) => `${name} = excluded.${name}`).join(', ')}`,
        names.map((_, n) => batch.map((values) => values[n])),
      );
    }
  }

  rowsAfter(sql: Sql, id: string, limit: number): Promise<Row[]> {
    return sql.query<Row & object>(
      `select ${this.fields} from ${this.qualifiedName} where id > $1 order by id limit $2`,
      [id, limit],
    );
  }

  async deleteWhere(sql: Sql, field: string, values: readonly string[]): Promise<void> {
    if (values.length === 0) return;
    await sql.query(`delete from ${this.qualifiedName} where "${columnName(field)}" = any ($1)`, [
      values,
    ]);
  }
}

function columnName(field: string): string {
  return field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function lengthOf(values: readonly unknown[]): number {
  return values.reduce<number>((sum, it) => sum + (typeof it === 'string' ? it.length : 0), 0);
}

function encode(value: unknown, type: ColumnType): unknown {
  return value !== null && (type === 'json' || type === 'jsonb') ? JSON.stringify(value) : value;
}
