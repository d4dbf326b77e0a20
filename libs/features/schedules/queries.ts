import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { ScheduleView } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { checkedId } from '#libs/identity';
import { scheduleOf, schedules } from './schedule';

export class GetSchedule extends Query<ScheduleView> {
  constructor(
    readonly principalId: string,
    readonly scheduleId: string,
  ) {
    super();
  }
}

@QueryHandler(GetSchedule)
export class GetScheduleHandler implements IQueryHandler<GetSchedule> {
  constructor(private readonly streams: Streams) {}

  async execute({ principalId, scheduleId }: GetSchedule): Promise<ScheduleView> {
    const { state } = await this.streams.load(schedules, checkedId(scheduleId, 'schedule'));
    return scheduleOf(principalId, state).view;
  }
}
