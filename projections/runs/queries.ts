import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { Database } from '#libs/database';
import type { RunStatus } from '#libs/protocol';

export interface StatusCount {
  readonly status: RunStatus;
  readonly count: number;
}

/** For metrics, which are needed most when the projector is behind, and so do not wait for it. */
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
