import type { Sql } from '#libs/database';

/**
 * `text` is for ids, instants and fixed words, and sorts bytewise. Whatever a user wrote goes into
 * `json`, the only type that holds NUL and lone surrogates. `jsonb` is for lists to search in.
 * `float8` holds every whole number that JavaScript does.
 */
export type ColumnType = 'text' | 'integer' | 'float8' | 'boolean' | 'json' | 'jsonb';

interface Column<Row> {
  readonly field: keyof Row & string;
  readonly name: string;
  readonly type: ColumnType;
}

/** A read model's table. Fields are camelCase in code and snake_case in SQL. */
export class Table<Row> {
  private readonly columns: readonly Column<Row>[];
  readonly qualifiedName: string;
  /** The select list that yields a `Row`. */
  readonly fields: string;

  constructor(
    readonly name: string,
    columns: Readonly<Record<keyof Row, ColumnType>>,
    /** Each is what follows `create index on <table>`. */
    private readonly indexes: readonly string[] = [],
  ) {
    this.qualifiedName = `throughline.${name}`;
    this.columns = (Object.keys(columns) as (keyof Row & string)[]).map((field) => ({
      field,
      name: columnName(field),
      type: columns[field],
    }));
    this.fields = this.columns
      .map((column) => `${name}.${column.name} as "${column.field}"`)
      .join(', ');
  }

  async exists(sql: Sql): Promise<boolean> {
    const rows = await sql.query('select where to_regclass($1) is not null', [this.qualifiedName]);
    return rows.length > 0;
  }

  async recreate(sql: Sql): Promise<void> {
    const columns = this.columns.map(
      ({ name, type }) => `${name} ${type === 'text' ? 'text collate "C"' : type}`,
    );
    await sql.query(`drop table if exists ${this.qualifiedName}`);
    await sql.query(`create table ${this.qualifiedName} (${columns.join(', ')}, primary key (id))`);
    for (const index of this.indexes) {
      await sql.query(`create index on ${this.qualifiedName} ${index}`);
    }
  }

  rowsWhere(sql: Sql, field: keyof Row & string, values: readonly string[]): Promise<Row[]> {
    return sql.query<Row & object>(
      `select ${this.fields} from ${this.qualifiedName} where ${columnName(field)} = any ($1)`,
      [values],
    );
  }

  async upsert(sql: Sql, rows: readonly Row[]): Promise<void> {
    if (rows.length === 0) return;
    const names = this.columns.map(({ name }) => name);
    await sql.query(
      `insert into ${this.qualifiedName} (${names.join(', ')})
       select * from unnest(${this.columns.map(({ type }, n) => `$${n + 1}::${type}[]`).join(', ')})
       on conflict (id) do update set ${names.map((name) => `${name} = excluded.${name}`).join(', ')}`,
      this.columns.map(({ field, type }) => rows.map((row) => encode(row[field], type))),
    );
  }

  async delete(sql: Sql, ids: readonly string[]): Promise<void> {
    if (ids.length === 0) return;
    await sql.query(`delete from ${this.qualifiedName} where id = any ($1)`, [ids]);
  }
}

function columnName(field: string): string {
  return field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

function encode(value: unknown, type: ColumnType): unknown {
  return value !== null && (type === 'json' || type === 'jsonb') ? JSON.stringify(value) : value;
}
