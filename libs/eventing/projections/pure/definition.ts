import type { AnyRow, Projection } from '../projection';
import { COLUMN_TYPES, type Table } from '../table';
import { Mistake, isPlainObject } from './mistake';

/** PostgreSQL cuts a name after 63 bytes, and the tables beside a projection's add 23 to its name. */
const TABLE_NAME = /^(?=.{1,40}$)[a-z][a-z\d]*(_[a-z\d]+)*$/;
const COLUMN_NAME = /^[a-z][a-z\d_]{0,62}$/;
const SYSTEM_COLUMNS = ['cmax', 'cmin', 'ctid', 'tableoid', 'xmax', 'xmin'];
const MAX_VERSION = 2 ** 31 - 1;

/** Refuses a projection that could not be stored. No compiler need have seen it, so any value may come. */
export function checkDefinition(projection: Projection<AnyRow>): void {
  const { table, version, groupBy, erasure } = projection;
  checkTable(table);
  checkSpelling(projection);
  if (!Number.isInteger(version) || version < 1 || version > MAX_VERSION)
    throw new Mistake('version must be a whole number above 0.', 'version');
  if (!isFunction(projection.changeFor))
    throw new Mistake('changeFor must be a function.', 'changeFor');
  if (groupBy !== undefined && table.types[groupBy] !== 'text')
    throw new Mistake('groupBy must name a column of the type text.', 'groupBy');
  if (erasure && !(table.types[erasure.field] === 'text' && isFunction(erasure.valueFor)))
    throw new Mistake(
      'erasure needs a field that names a column of the type text, and a function valueFor.',
      'erasure',
    );
}

/** A misspelt `erasure` would keep rows that must go. Other members may be the user's own helpers. */
function checkSpelling(projection: object): void {
  for (const [key, value] of Object.entries(projection)) {
    const isErasure = isPlainObject(value) && 'valueFor' in value;
    const meant = isErasure ? 'erasure' : /^group_?by$/i.test(key) && 'groupBy';
    if (meant && !(meant in projection))
      throw new Mistake(`A projection has no option ${key}. Did you mean ${meant}?`, key);
  }
}

function checkTable(table: Table<AnyRow>): void {
  if (!isText(table.name) || !TABLE_NAME.test(table.name))
    throw new Mistake(
      `The table's name ${JSON.stringify(table.name)} must begin with a letter, and have at most 40 ` +
        'lowercase letters, digits and single underscores.',
    );
  if (!isPlainObject(table.types) || table.types.id !== 'text')
    throw new Mistake('The table needs a column id of the type text.');
  for (const { field, name, type } of table.columns) {
    const refusal = (flaw: string): Mistake =>
      new Mistake(`The column ${JSON.stringify(field)} ${flaw}.`, field);
    if (!COLUMN_NAME.test(name))
      throw refusal(
        'must begin with a lowercase letter, and have at most 63 letters, digits and _',
      );
    if (SYSTEM_COLUMNS.includes(name)) throw refusal('has a name that PostgreSQL reserves');
    if (table.columns.filter((other) => other.name === name).length > 1)
      throw refusal(`shares the name ${name} in SQL with another`);
    if (!COLUMN_TYPES.includes(type))
      throw refusal(`must have one of the types ${COLUMN_TYPES.join(', ')}`);
  }
  for (const list of [table.indexes, table.generated])
    if (!isList(list) || !list.every((it) => isText(it) && !it.includes(';')))
      throw new Mistake(
        "Indexes and generated columns are lists of SQL without a semicolon, such as ['(session_id)'].",
      );
  if (table.generated.length === 0) for (const index of table.indexes) checkIndex(table, index);
}

/** Only PostgreSQL can judge SQL. A plain list of columns is checked here, so that `try` reports it. */
function checkIndex({ columns }: Table<AnyRow>, index: string): void {
  for (const word of /^\(([\w, ]+)\)$/.exec(index)?.[1]?.split(',') ?? []) {
    const [name = ''] = word.trim().split(' ');
    const column = columns.find((it) => it.name === name.toLowerCase());
    if (column?.type === 'json')
      throw new Mistake(`The index ${index} names ${name}, but json cannot be indexed.`);
    if (!column)
      throw new Mistake(
        `The index ${index} names ${name}. In SQL, the columns are ${columns.map((it) => it.name).join(', ')}.`,
      );
  }
}

const isFunction = (value: unknown): boolean => typeof value === 'function';
const isText = (value: unknown): boolean => typeof value === 'string';
const isList = (value: unknown): boolean => Array.isArray(value);
