// Most queries are one SQL statement. Each extends one of these two, and so shares its handler.
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { NotFound } from '#libs/contracts';
import { Reader, type Listing, type PageRequest, type Position } from '#libs/eventing';

interface Statement<Item> {
  /** The query waits for these tables to catch up. A cursor holds the first one's name. */
  readonly tables: readonly [{ name: string }, ...{ name: string }[]];
  /** A list that has several orders names the chosen one, so that a cursor serves no other. */
  readonly ordering?: string;
  readonly text: string;
  readonly values?: readonly unknown[];
  /** By default each row is an item already. */
  itemOf?(row: object): Item;
}

/** Reads a page of rows in the order of their `position`, which the statement must also select. */
export class ListRows<Item> extends Query<Listing<Item>> {
  constructor(
    readonly page: PageRequest,
    readonly order: 'oldest first' | 'newest first',
    readonly statement: Statement<Item>,
  ) {
    super();
  }
}

@QueryHandler(ListRows)
export class ListRowsHandler implements IQueryHandler<ListRows<unknown>> {
  constructor(private readonly reader: Reader) {}

  async execute({ page, order, statement }: ListRows<unknown>): Promise<Listing<unknown>> {
    const { tables, ordering, text, values = [] } = statement;
    const pager = this.reader.pager(
      ordering ? `${tables[0].name} ${ordering}` : tables[0].name,
      page,
    );
    const [after, limit] = [`$${values.length + 1}`, `$${values.length + 2}`];
    const [beyond, direction] = order === 'oldest first' ? ['>', 'asc'] : ['<', 'desc'];
    const rows = await this.reader.query<{ position: Position }>(
      tables,
      `select * from (${text}) as listed
       where ${after}::text is null or position ${beyond} ${after}
       order by position ${direction}
       limit ${limit}`,
      [...values, pager.after ?? null, pager.limit + 1],
    );
    return pager.take(
      rows,
      ({ position }) => position,
      ({ position: _, ...row }) => statement.itemOf?.(row) ?? row,
    );
  }
}

export class GetRow<Item> extends Query<Item> {
  constructor(
    readonly resource: string,
    readonly statement: Statement<Item>,
  ) {
    super();
  }
}

@QueryHandler(GetRow)
export class GetRowHandler implements IQueryHandler<GetRow<unknown>> {
  constructor(private readonly reader: Reader) {}

  async execute({ resource, statement }: GetRow<unknown>): Promise<unknown> {
    const [row] = await this.reader.query(statement.tables, statement.text, statement.values);
    if (!row) throw new NotFound(resource);
    return statement.itemOf?.(row) ?? row;
  }
}
