import { Module } from '@nestjs/common';
import { AccessModule } from '#libs/access';
import { DeliverNoticeHandler } from './commands/deliver-notice';
import { RemovePushHandler } from './commands/remove-push';
import { RequestTestPushHandler } from './commands/request-test-push';
import { SetMutesHandler } from './commands/set-mutes';
import { SetPushHandler } from './commands/set-push';
import { GetPushHandler } from './queries/get-push';

@Module({
  imports: [AccessModule],
  providers: [
    DeliverNoticeHandler,
    RemovePushHandler,
    RequestTestPushHandler,
    SetMutesHandler,
    SetPushHandler,
    GetPushHandler,
  ],
})
export class NotificationsModule {}
