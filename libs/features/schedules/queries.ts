import { Injectable } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { ScheduleView } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import type { ScheduleLookup } from '#libs/features/ports';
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

@Injectable()
export class ScheduleReader implements ScheduleLookup {
  constructor(private readonly streams: Streams) {}

  async find(scheduleId: string): Promise<ScheduleView | undefined> {
    return (await this.streams.load(schedules, scheduleId)).state?.view;
  }
}
