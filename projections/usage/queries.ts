import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { USAGE_DIMENSIONS, type UsageDimension, type UsageView } from '#libs/contracts';
import { Reader, type Listing, type PageRequest } from '#libs/eventing';
import { MICROS } from '#libs/sessions';
import { usageTable } from './projection';

interface UsageFilter {
  /** Null selects every principal. */
  readonly principalId: string | null;
  readonly from: string | null;
  readonly to: string | null;
}

const COLUMNS: Record<UsageDimension, { column: string; field: keyof UsageView }> = {
  day: { column: 'day', field: 'day' },
  principal: { column: 'principal_id', field: 'principalId' },
  agent: { column: 'agent', field: 'agent' },
  device: { column: 'device_id', field: 'deviceId' },
  model: { column: 'model', field: 'model' },
};

/** Sums the usage for each combination of the dimensions. With none, it lists one total. */
export class ListUsage extends Query<Listing<UsageView>> {
  constructor(
    readonly by: readonly UsageDimension[],
    readonly filter: UsageFilter,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ListUsage)
export class ListUsageHandler implements IQueryHandler<ListUsage> {
  constructor(private readonly reader: Reader) {}

  async execute({ by, filter, page }: ListUsage): Promise<Listing<UsageView>> {
    const kept = USAGE_DIMENSIONS.filter((it) => by.includes(it)).map((it) => COLUMNS[it]);
    const columns = kept.map(({ column }) => column).join(', ');
    const pager = this.reader.pager(`usage by ${columns}`, page);
    const rows = await this.reader.query<UsageView>(
      [usageTable],
      `select ${kept.map(({ column, field }) => `${column} as "${field}",`).join(' ')}
              coalesce(sum(requests), 0) as requests,
              coalesce(sum(input_tokens), 0) as "inputTokens",
              coalesce(sum(cached_input_tokens), 0) as "cachedInputTokens",
              coalesce(sum(output_tokens), 0) as "outputTokens",
              coalesce(sum(cost_micros), 0) / ${MICROS} as cost
       from throughline.usage
       where ($1::text is null or principal_id = $1)
         and ($2::text is null or day >= $2)
         and ($3::text is null or day <= $3)
       ${columns && `group by ${columns} order by ${columns}`}
       offset $4 limit $5`,
      [filter.principalId, filter.from, filter.to, pager.fromRevision, pager.limit + 1],
    );
    return pager.take(
      rows.entries(),
      ([n]) => pager.fromRevision + n,
      ([, row]) => row,
    );
  }
}
