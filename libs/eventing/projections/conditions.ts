import { Invalid } from '#libs/contracts';
import { isText } from './pure/values';
import type { Column } from './table';

/** A value in double quotes is a JSON string, and so may hold a comma. */
const CONDITION = /\s*(\w+)\s*(!=|<=|>=|[=<>~])\s*(?:("(?:[^"\\]|\\.)*")\s*|([^,]*))(?:,|$)/sy;
/** Such a value is more often a slip, as in `a==b`, `a='b'` or `a=b and c=d`, than what is meant. */
const NEEDS_QUOTES = /[=<>~]|^'.*'$/s;
const HELP =
  'The operators are =, !=, <, <=, >, >= and ~, and commas separate conditions. ' +
  'Put a value in double quotes if it has a comma, an operator or single quotes around it.';
/** This finds the spaces with which PostgreSQL prints jsonb, and keeps each string as it is. */
const SPACING = String.raw`("(?:[^"\\]|\\.)*")| `;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** Adds a parameter to the statement, and returns its placeholder. */
type Bind = (value: unknown) => string;

/** Turns a filter such as `outcome=failed,calls>=2` into conditions of SQL. */
export function conditionsIn(filter: string, columns: readonly Column[], bind: Bind): string[] {
  const conditions = [];
  for (let at = 0; at < filter.length; at = CONDITION.lastIndex) {
    CONDITION.lastIndex = at;
    const [, field, operator = '', quoted, bare = ''] = CONDITION.exec(filter) ?? [];
    if (!field || NEEDS_QUOTES.test(bare.trim()))
      throw new Invalid(
        `${JSON.stringify(filter.slice(at, at + 80))} is not a condition such as outcome=failed. ${HELP}`,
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
  const column = `"${name}"`;
  const compared = (right: string): string =>
    operator === '~'
      ? `strpos(${column}, ${right}) > 0`
      : `${column} ${operator === '!=' ? 'is distinct from' : operator} ${right}`;

  if (type === 'json' || type === 'jsonb') {
    if (/[<>]/.test(operator)) throw refusal('takes only =, != and ~');
    return jsonComparison(column, type, operator, value, bind);
  }
  if (type === 'text') {
    if (!isText(value)) throw refusal('holds no such character');
    return compared(bind(value));
  }
  if (operator === '~') throw refusal('does not take ~');
  if (type === 'boolean') {
    if (value !== 'true' && value !== 'false') throw refusal('holds true or false');
    return compared(bind(value));
  }
  const number = Number(value);
  if (!NUMBER.test(value) || !Number.isFinite(number)) throw refusal('holds numbers');
  // An integer column can use its index only if it is compared with an integer.
  return compared(`${bind(number)}::${Number.isSafeInteger(number) ? 'bigint' : 'float8'}`);
}

/**
 * A string is compared by its text, and any other value by its JSON as `show` prints it. PostgreSQL
 * cannot unescape a NUL in JSON, so we compare the escaped forms.
 */
function jsonComparison(
  column: string,
  type: 'json' | 'jsonb',
  operator: string,
  value: string,
  bind: Bind,
): string {
  const stored = `${column}::text`;
  // Removing the spacing is slow, and matters only to a value that could meet it.
  const isSpaced = type === 'jsonb' && /[,: ]/.test(value);
  const json = isSpaced ? `regexp_replace(${stored}, ${bind(SPACING)}, '\\1', 'g')` : stored;
  const escaped = JSON.stringify(value).slice(1, -1);
  const printed = isText(value) ? value : escaped;
  const wanted = (ofString: string, ofOther: string): string =>
    `case when starts_with(${stored}, '"') then ${bind(ofString)} else ${bind(ofOther)} end`;
  if (operator === '~')
    return `${json} ~ ${wanted(containing([escaped]), containing([escaped, printed]))}`;
  return `${json} ${operator === '=' ? '=' : 'is distinct from'} ${wanted(`"${escaped}"`, printed)}`;
}

/** A match never begins inside an escape, or "nice" would be found in a line break before "ice". */
function containing(texts: readonly string[]): string {
  const literals = texts.map((it) => it.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  return String.raw`^(?:[^\\]|\\[^u]|\\u....)*(?:${literals.join('|')})`;
}

function unquoted(text: string): string {
  try {
    return JSON.parse(text) as string;
  } catch {
    throw new Invalid('A value in double quotes must be a JSON string.');
  }
}
