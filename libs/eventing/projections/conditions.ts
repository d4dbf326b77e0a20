import { Invalid } from '#libs/contracts';
import type { Column } from './table';

/** A value in double quotes is a JSON string, and so may hold a comma. */
const CONDITION = /\s*(\w+)\s*(!=|<=|>=|[=<>~])\s*(?:("(?:[^"\\]|\\.)*")\s*|([^,]*))(?:,|$)/sy;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** Adds a parameter to the statement, and returns its placeholder. */
type Bind = (value: unknown) => string;

/** Turns a filter such as `outcome=failed,calls>=2` into conditions of SQL. */
export function conditionsIn(filter: string, columns: readonly Column[], bind: Bind): string[] {
  const conditions = [];
  for (let at = 0; at < filter.length; at = CONDITION.lastIndex) {
    CONDITION.lastIndex = at;
    const [, field, operator = '', quoted, bare = ''] = CONDITION.exec(filter) ?? [];
    if (!field)
      throw new Invalid(
        `${JSON.stringify(filter.slice(at, at + 80))} is not a condition such as outcome=failed. ` +
          'The operators are =, !=, <, <=, >, >= and ~. Put a value with a comma in double quotes.',
      );
    const column = columns.find((it) => it.field === field || it.name === field);
    if (!column)
      throw new Invalid(
        `There is no column ${field.slice(0, 80)}. There are ${columns.map((it) => it.field).join(', ')}.`,
      );
    const value = quoted ? unquoted(quoted) : bare.trim();
    conditions.push(
      !quoted && value === 'null' && operator.endsWith('=') && !/[<>]/.test(operator)
        ? `"${column.name}" is ${operator === '=' ? '' : 'not '}null`
        : comparison(column, operator, value, bind),
    );
  }
  return conditions;
}

function comparison(
  { field, name, type }: Column,
  operator: string,
  value: string,
  bind: Bind,
): string {
  const refusal = (flaw: string): Invalid => new Invalid(`The ${type} column ${field} ${flaw}.`);
  const compared = (left: string, right: string): string =>
    operator === '~'
      ? `strpos(${left}, ${right}) > 0`
      : `${left} ${operator === '!=' ? 'is distinct from' : operator} ${right}`;
  const column = `"${name}"`;

  if (type === 'json' || type === 'jsonb') {
    // PostgreSQL cannot unescape a NUL in JSON, so we compare the escaped forms.
    const escaped = JSON.stringify(value).slice(1, -1);
    if (/[<>]/.test(operator)) throw refusal('takes only =, != and ~');
    return compared(`regexp_replace(${column}::text, '^"(.*)"$', '\\1')`, bind(escaped));
  }
  if (type === 'text') {
    if (value.includes('\0') || !value.isWellFormed()) throw refusal('holds no such character');
    return compared(column, bind(value));
  }
  if (operator === '~') throw refusal('does not take ~');
  if (type === 'boolean') {
    if (value !== 'true' && value !== 'false') throw refusal('holds true or false');
    return compared(column, bind(value));
  }
  const number = Number(value);
  if (!NUMBER.test(value) || !Number.isFinite(number)) throw refusal('holds numbers');
  // An integer column can use its index only if it is compared with an integer.
  return compared(column, `${bind(number)}::${Number.isSafeInteger(number) ? 'bigint' : 'float8'}`);
}

function unquoted(text: string): string {
  try {
    return JSON.parse(text) as string;
  } catch {
    throw new Invalid('A value in double quotes must be a JSON string.');
  }
}
