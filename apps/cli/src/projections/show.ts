import { MAX_PAGE_ITEMS } from '#libs/contracts/vocabulary';
import type { AnyRow } from '#libs/eventing';
import type { JsonOption, Output } from '../output';
import { withProjections } from './access';
import { limitOf, rowsTable } from './row-tables';

interface ShowOptions extends JsonOption {
  readonly where?: readonly string[];
  readonly limit?: number;
  readonly cursor?: string;
}

export function show(name: string, options: ShowOptions): Promise<Output> {
  const where = options.where?.join(',');
  const wanted = limitOf(options);
  return withProjections(async (projections) => {
    const rows: AnyRow[] = [];
    let { cursor } = options;
    do {
      const limit = Math.min(wanted - rows.length, MAX_PAGE_ITEMS);
      const page = await projections.rows(name, where, { limit, cursor });
      rows.push(...page.items);
      cursor = page.nextCursor ?? undefined;
    } while (cursor && rows.length < wanted);
    return {
      json: rows,
      text: options.json ? '' : rowsTable(rows, where ? 'No row matches.' : 'No rows.'),
      warning: cursor && `There are more rows. For the next page, add --cursor ${cursor}`,
    };
  });
}
