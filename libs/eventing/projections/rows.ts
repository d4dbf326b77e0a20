import { Conflict, Unavailable } from '#libs/contracts';
import type { Listing, PageRequest } from '../paging';
import { conditionsIn } from './conditions';
import type { Entry } from './directory';
import type { AnyRow } from './projection';
import type { Reader } from './reader';

/** Rows can be large, so a page is read in parts, and ends early once it has enough bytes. */
const ROWS_PER_STATEMENT = 200;

/** Reads a page of a projection's rows in the order of their ids, with only the declared columns. */
export async function readRows(
  reader: Reader,
  { name, key, columns, buildsAs, error }: Entry,
  filter: string,
  page: PageRequest,
): Promise<Listing<AnyRow>> {
  if (error !== null || key === undefined)
    throw new Conflict('projection_stopped', `The ${name} projection has stopped: ${error ?? ''}`);
  if (buildsAs === undefined)
    throw new Unavailable(`The ${name} projection is about to be rebuilt. Try again shortly.`);
  const pager = reader.pager(key, page);
  const values: unknown[] = [];
  const conditions = conditionsIn(filter, columns, (value) => `$${values.push(value)}`);
  const limit = Math.min(ROWS_PER_STATEMENT, pager.limit + 1);
  const text = `
    select ${columns.map((it) => `"${it.name}" as "${it.field}"`).join(', ')}
    from throughline.${key}
    where ${[...conditions, `id > $${values.length + 1}`].join(' and ')}
    order by id
    limit ${limit}`;
  const tables = [{ name: key }];

  async function* rows(): AsyncIterable<AnyRow> {
    let after: string | undefined = Buffer.from(pager.after ?? '', 'base64url').toString();
    while (after !== undefined) {
      const part: AnyRow[] = await reader.query(tables, text, [...values, after]);
      yield* part;
      after = part[limit - 1]?.id;
    }
  }
  return pager.take(
    rows(),
    ({ id }) => Buffer.from(id).toString('base64url'),
    (row) => row,
  );
}
