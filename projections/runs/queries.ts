import { Injectable } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { RunStatus } from '#libs/contracts';
import { Database, Reader } from '#libs/eventing';
import type { OfferedRuns } from '#libs/sessions';
import { runsTable } from './projection';

interface StatusCount {
  readonly status: RunStatus;
  readonly count: number;
}

/** Metrics are needed most when the projector is behind, so this query does not wait for it. */
export class CountActiveRuns extends Query<StatusCount[]> {}

@QueryHandler(CountActiveRuns)
export class CountActiveRunsHandler implements IQueryHandler<CountActiveRuns> {
  constructor(private readonly database: Database) {}

  execute(): Promise<StatusCount[]> {
    return this.database.query(
      `select status, count(runs.id)::int as count
       from unnest(array['QUEUED', 'RUNNING', 'WAITING_FOR_APPROVAL', 'WAITING_FOR_USER']) as status
       left join throughline.runs using (status)
       group by status`,
    );
  }
}

@Injectable()
export class RunQueries implements OfferedRuns {
  constructor(private readonly reader: Reader) {}

  to(agent: string, limit: number): Promise<string[]> {
    return this.reader.ids(
      [runsTable],
      'select id from throughline.runs where awaited_agent = $1 order by position limit $2',
      [agent, limit],
    );
  }
}
