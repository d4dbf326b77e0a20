import { MAX_DEPTH } from '#libs/platform/json';
import type { Envelope } from '../../store/envelope';
import type { AnyRow, Identified } from '../projection';
import type { ColumnType, Table } from '../table';
import { Mistake, isPlainObject, kindOf } from './mistake';

/** An entry of a PostgreSQL index holds about 2,700 bytes. */
const MAX_KEY_BYTES = 2000;
const SURROGATE = /[\ud800-\udfff]/;

/** Its message completes a sentence that names a column. */
class Unstorable extends Error {}

/**
 * Returns a frozen copy of the row as PostgreSQL would give it back. It refuses what PostgreSQL
 * would refuse or change, so a fold gives the same rows in memory as in a table.
 */
export function storedRow(table: Table<AnyRow>, row: unknown, event?: Envelope): AnyRow {
  if (typeof row !== 'object' || row === null || Array.isArray(row))
    throw new Mistake(`A row must be an object, but it is ${kindOf(row)}.`);
  const extra = Object.keys(row).filter((field) => !Object.hasOwn(table.types, field));
  // Spreading a whole event, or its data, brings fields that no column needs. Any other is a mistake.
  const spread = extra.length > 0 && event ? fieldsSpreadInto(row, event) : [];
  const unknown = extra.find((field) => !spread.includes(field));
  if (unknown !== undefined)
    throw new Mistake(
      `The table has no column ${JSON.stringify(unknown)}. It has ${Object.keys(table.types).join(', ')}.`,
      unknown,
    );
  const stored: Record<string, unknown> = {};
  for (const { field, type } of table.columns) {
    try {
      stored[field] = storedValue(Reflect.get(row, field), type);
    } catch (error) {
      if (!(error instanceof Unstorable)) throw error;
      throw new Mistake(`The ${type} column "${field}" cannot hold ${error.message}.`, field);
    }
  }
  checkKey(stored.id, 'id');
  return Object.freeze(stored) as AnyRow;
}

function fieldsSpreadInto(row: object, event: Envelope): string[] {
  return [event, Object(event.data) as object]
    .map((source) => Object.keys(source))
    .filter((fields) => fields.every((field) => Object.hasOwn(row, field)))
    .flat();
}

export function checkKey(key: unknown, name: string): void {
  if (typeof key !== 'string')
    throw new Mistake(`The ${name} must be a string, but it is ${kindOf(key)}.`, name);
  if (key === '' || Buffer.byteLength(key) > MAX_KEY_BYTES || !isText(key))
    throw new Mistake(
      `The ${name} must have 1 to ${MAX_KEY_BYTES} bytes, and no NUL or lone surrogate.`,
      name,
    );
}

/** Sorts as a text column does, by the bytes of UTF-8. */
export function byId(a: Identified, b: Identified): number {
  return byBytes(a.id, b.id);
}

function byBytes(a: string, b: string): number {
  if (SURROGATE.test(a) || SURROGATE.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : Number(a > b);
}

function storedValue(value: unknown, type: ColumnType): unknown {
  if (value === null) return null;
  if (value === undefined) throw new Unstorable('undefined. Write null for no value');
  if (type === 'json' || type === 'jsonb') return storedJson(value, type, 0);
  if (type === 'text' && typeof value === 'string') return storedText(value);
  if (type === 'boolean' && typeof value === 'boolean') return value;
  if (type === 'text' || type === 'boolean' || typeof value !== 'number')
    throw new Unstorable(kindOf(value));
  const number = storedNumber(value);
  if (type === 'integer' && number !== (number | 0))
    throw new Unstorable('a fraction, or a number beyond 32 bits. A float8 column can');
  return number;
}

function storedJson(value: unknown, type: 'json' | 'jsonb', depth: number): unknown {
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value === 'number') return storedNumber(value);
  if (typeof value === 'string') return type === 'json' ? value : storedText(value);
  // A row may hold an event's data, which may itself be as deep as a request.
  if (depth > 4 * MAX_DEPTH) throw new Unstorable('a value that is circular, or nested this deep');
  if (Array.isArray(value))
    return Object.freeze(Array.from(value, (item) => storedJson(item, type, depth + 1)));
  if (!isPlainObject(value)) throw new Unstorable(kindOf(value));
  // An undefined member is an absent one, as it is for an optional field of an event.
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const ordered = type === 'json' ? keys : keys.map(storedText).sort(asJsonbDoes);
  return Object.freeze(
    Object.fromEntries(ordered.map((key) => [key, storedJson(value[key], type, depth + 1)])),
  );
}

function asJsonbDoes(a: string, b: string): number {
  return Buffer.byteLength(a) - Buffer.byteLength(b) || byBytes(a, b);
}

function storedNumber(number: number): number {
  if (!Number.isFinite(number)) throw new Unstorable(kindOf(number));
  // Negative zero is stored as zero.
  return number + 0;
}

function storedText(text: string): string {
  if (isText(text)) return text;
  throw new Unstorable('NUL or a lone surrogate. Put what users wrote into a json column');
}

export function isText(text: string): boolean {
  return !text.includes('\0') && text.isWellFormed();
}
