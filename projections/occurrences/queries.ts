import { Query, QueryBus, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { Occurrence } from '#libs/contracts';
import type { Listing, PageRequest } from '#libs/eventing';
import { GetSchedule } from '#libs/features/schedules';
import { Transcripts, firstRunOf } from '#libs/sessions';
import { ListRows } from '../row-queries';
import { occurrencesTable } from './projection';

type Run = Pick<Occurrence, 'runId' | 'runStatus'>;

export class ListOccurrences extends Query<Listing<Occurrence>> {
  constructor(
    readonly principalId: string,
    readonly scheduleId: string,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ListOccurrences)
export class ListOccurrencesHandler implements IQueryHandler<ListOccurrences> {
  constructor(
    private readonly queries: QueryBus,
    private readonly transcripts: Transcripts,
  ) {}

  async execute({ principalId, scheduleId, page }: ListOccurrences): Promise<Listing<Occurrence>> {
    const { id } = await this.queries.execute(new GetSchedule(principalId, scheduleId));
    const { items, nextCursor } = await this.queries.execute(
      new ListRows<Omit<Occurrence, keyof Run>>(page, 'newest first', {
        tables: [occurrencesTable],
        text: `select position, ${occurrencesTable.fieldsOf(Occurrence)}
               from throughline.occurrences
               where schedule_id = $1`,
        values: [id],
      }),
    );
    const withRuns = [];
    for (const item of items) withRuns.push({ ...item, ...(await this.runOf(item.sessionId)) });
    return { items: withRuns, nextCursor };
  }

  /** Reads the session's stream, since no read model keeps the runs that have ended. */
  private async runOf(sessionId: string | null): Promise<Run> {
    if (sessionId === null) return { runId: null, runStatus: null };
    const address = firstRunOf(sessionId);
    const record = await this.transcripts.ofRun(address);
    return { runId: address.runId, runStatus: record?.run.status ?? null };
  }
}
