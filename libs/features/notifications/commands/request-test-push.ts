import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { v7 as uuidv7 } from 'uuid';
import { Conflict, RateLimited, type TestPush } from '#libs/contracts';
import { RateCounters, Streams } from '#libs/eventing';
import { authorOf, type Caller } from '#libs/identity';
import { notifications, type NotificationEvent } from '../delivery';
import { loadManaged } from '../recipients';

const TESTS_PER_MINUTE = 10;

export class RequestTestPush extends Command<TestPush> {
  constructor(
    readonly caller: Caller,
    readonly deviceId: string,
  ) {
    super();
  }
}

@CommandHandler(RequestTestPush)
export class RequestTestPushHandler implements ICommandHandler<RequestTestPush> {
  constructor(
    private readonly streams: Streams,
    private readonly counters: RateCounters,
  ) {}

  async execute({ caller, deviceId }: RequestTestPush): Promise<TestPush> {
    if (!(await loadManaged(this.streams, caller, deviceId)).push)
      throw new Conflict('push_not_set', 'This device has no push transport.');
    const { count, secondsLeft } = await this.counters.increment(`test push:${deviceId}`, 60);
    if (count > TESTS_PER_MINUTE)
      throw new RateLimited(
        `A device can get at most ${TESTS_PER_MINUTE} test pushes a minute.`,
        secondsLeft,
      );

    const notificationId = uuidv7();
    await this.streams.begin(
      notifications,
      notificationId,
      authorOf(caller),
      (): NotificationEvent[] => [
        { type: 'notification.test_requested', data: { notificationId, deviceId } },
      ],
    );
    return { notificationId };
  }
}
