import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { commonScopes, type ScheduleView } from '#libs/contracts';
import { Eraser, Streams } from '#libs/eventing';
import {
  Grants,
  assertHasScope,
  assertHolds,
  authorOf,
  checkedId,
  originOf,
  type Caller,
} from '#libs/identity';
import { pauseSchedule, resumeSchedule, takeOverSchedule } from '../decisions';
import type { ScheduleEvent } from '../events';
import { scheduleOf, schedules } from '../schedule';

/**
 * A caller may resume a schedule only if they hold every scope that its runs would have. If its
 * creator has been revoked, the caller takes it over.
 */
export class SetScheduleStatus extends Command<ScheduleView> {
  constructor(
    readonly caller: Caller,
    readonly scheduleId: string,
    readonly status: 'paused' | 'active',
  ) {
    super();
  }
}

@CommandHandler(SetScheduleStatus)
export class SetScheduleStatusHandler implements ICommandHandler<SetScheduleStatus> {
  constructor(
    private readonly streams: Streams,
    private readonly grants: Grants,
  ) {}

  async execute({ caller, scheduleId, status }: SetScheduleStatus): Promise<ScheduleView> {
    // The response contains the prompt.
    assertHasScope(caller, 'session.read');
    const { principalId } = caller.credential;
    const origin = originOf(caller.credential);
    const id = checkedId(scheduleId, 'schedule');
    const { state } = await this.streams.decide(schedules, id, authorOf(caller), {
      gather: (current) =>
        status === 'active' ? this.grants.of(scheduleOf(principalId, current).creator) : undefined,
      decide: (current, creator, { now }) => {
        const schedule = scheduleOf(principalId, current);
        if (!creator) return pauseSchedule(schedule, origin);
        if (creator.revoked) return takeOverSchedule(schedule, caller, now);
        assertHolds(caller, { scopes: commonScopes(schedule.view.scopes, creator.scopes) });
        return resumeSchedule(schedule, origin, now);
      },
    });
    return scheduleOf(principalId, state).view;
  }
}

/** Erases a schedule's prompt and history. The sessions that it opened remain. */
export class DeleteSchedule extends Command<void> {
  constructor(
    readonly caller: Caller,
    readonly scheduleId: string,
  ) {
    super();
  }
}

@CommandHandler(DeleteSchedule)
export class DeleteScheduleHandler implements ICommandHandler<DeleteSchedule> {
  constructor(private readonly eraser: Eraser) {}

  async execute({ caller, scheduleId }: DeleteSchedule): Promise<void> {
    const { credential } = caller;
    const id = checkedId(scheduleId, 'schedule');
    await this.eraser.erase(schedules, id, authorOf(caller), (schedule): ScheduleEvent[] => {
      scheduleOf(credential.principalId, schedule);
      return [{ type: 'schedule.deleted', data: { scheduleId, origin: originOf(credential) } }];
    });
  }
}
