import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ApiTags } from '@nestjs/swagger';
import { Transports, subscription } from '#libs/adapters/push';
import {
  DeliveryView,
  NOTICE_KINDS,
  NotificationView,
  PUSH_TRANSPORTS,
  PushOffer,
  PushView,
  TestPush,
  listOf,
  type NoticeKind,
  type PushTransport,
} from '#libs/contracts';
import {
  GetPush,
  RemovePush,
  RequestTestPush,
  SetMutes,
  SetPush,
} from '#libs/features/notifications';
import type { Caller } from '#libs/identity';
import { ListDeliveries, ListNotifications } from '#projections';
import { Addresses } from '../addresses';
import { DELIVERY, NOTIFICATION, NO_PUSH, PUSH, PUSH_URL, pageOf } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Conforms, Flag, OneOf, Optional, SomeOf, Text } from '../http/fields';
import { Responds } from '../http/openapi';
import { NoFields, PageQuery } from '../http/parameters';

class NewPush {
  @OneOf(PUSH_TRANSPORTS)
  transport!: PushTransport;

  @Optional("`ntfy` needs the topic's URL, and `webhook` the URL to post to.")
  @Text()
  url?: string;

  @Optional("`apns` and `fcm` need the device's token. `ntfy` may need an access token.")
  @Text()
  token?: string;

  @Optional('A `webhook` without a secret gets a new one in the answer.')
  @Text()
  secret?: string;

  @Optional("`webpush` needs the browser's `PushSubscription`, as JSON.")
  @Conforms(subscription)
  subscription?: object;

  @Optional("Set this if an `apns` token is for Apple's sandbox.")
  @Flag()
  sandbox?: boolean;
}

class NewMutes {
  @SomeOf(NOTICE_KINDS)
  kinds!: NoticeKind[];
}

class InboxQuery extends PageQuery {
  @Optional('List only this kind.')
  @OneOf(NOTICE_KINDS)
  kind?: NoticeKind;
}

@ApiTags('Notifications')
@ForSharedDevices('device')
@Controller('v1')
export class NotificationsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly transports: Transports,
    private readonly addresses: Addresses,
  ) {}

  @Get('notifications')
  @Needs('token')
  @Responds(200, listOf(NotificationView), 'List notifications, newest first', {
    description:
      "This is the inbox. It has what the caller's scopes allow, and a notification leaves it once it is settled, as when its approval is decided. None holds a message or arguments.",
    example: { query: { kind: 'approval' }, answer: pageOf(NOTIFICATION) },
  })
  listNotifications(@Authenticated() caller: Caller, @Query() query: InboxQuery) {
    return this.queries.execute(
      new ListNotifications(caller, this.addresses.public, query.page, query.kind),
    );
  }

  @Get('push')
  @Needs('token')
  @Responds(200, PushOffer, 'Learn which transports there are, and the key for Web Push', {
    description:
      'Ask this before you set a transport, since `apns` and `fcm` exist only if the operator has set them up.',
    example: { answer: { transports: ['webpush', 'ntfy', 'webhook'], webPushKey: 'BN4x…' } },
  })
  getPushOffer() {
    return this.transports.offer;
  }

  @Get('devices/:id/push')
  @Needs('token')
  @Responds(200, PushView, "Get a device's transport and mutes", {
    description:
      "An owner, a manager or the device itself may ask. The transport's address is stored encrypted, and is never shown.",
    errors: ['forbidden'],
    example: { answer: PUSH },
  })
  getPush(@Authenticated() caller: Caller, @Param('id') id: string) {
    return this.queries.execute(new GetPush(caller, id));
  }

  @Put('devices/:id/push')
  @Needs('token')
  @Responds(200, PushView, "Set a device's one push transport", {
    description:
      'This replaces any earlier transport. A URL must be HTTPS at a public address, unless the operator allows its host. Each notification is delivered at least once, so drop repeats by its id.',
    errors: ['device_revoked'],
    example: { body: { transport: 'ntfy', url: PUSH_URL }, answer: PUSH },
  })
  setPush(@Authenticated() caller: Caller, @Param('id') id: string, @Body() body: NewPush) {
    return this.commands.execute(new SetPush(caller, id, body));
  }

  @Delete('devices/:id/push')
  @Needs('token')
  @Responds(200, PushView, "Remove a device's push transport", {
    description:
      'The device gets no more pushes. Its mutes and the inbox stay. A repeat changes nothing.',
    example: { answer: NO_PUSH },
  })
  removePush(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new RemovePush(caller, id));
  }

  @Post('devices/:id/push/test')
  @Needs('token')
  @Responds(202, TestPush, 'Send a test push', {
    description:
      "The answer comes before the push is sent. Look for its `notificationId` in the device's deliveries to learn how it went. A device gets at most ten a minute.",
    errors: ['push_not_set'],
    example: { answer: { notificationId: NOTIFICATION.id } },
  })
  testPush(@Authenticated() caller: Caller, @Param('id') id: string, @Body() _: NoFields) {
    return this.commands.execute(new RequestTestPush(caller, id));
  }

  @Put('devices/:id/mutes')
  @Needs('token')
  @Responds(200, PushView, 'Set the kinds that are not sent to a device', {
    description: "These replace the device's muted kinds. Muted notifications stay in the inbox.",
    errors: ['device_revoked'],
    example: {
      body: { kinds: ['run_finished'] },
      answer: { ...NO_PUSH, mutedKinds: ['run_finished'] },
    },
  })
  setMutes(@Authenticated() caller: Caller, @Param('id') id: string, @Body() { kinds }: NewMutes) {
    return this.commands.execute(new SetMutes(caller, id, kinds));
  }

  @Get('devices/:id/deliveries')
  @Needs('token')
  @Responds(200, listOf(DeliveryView), "List a device's deliveries, newest first", {
    description:
      'Each item tells how the push of one notification went. A failed attempt is retried at growing intervals, until the notification is settled or a day old.',
    errors: ['forbidden'],
    example: { answer: pageOf(DELIVERY) },
  })
  async listDeliveries(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Query() query: PageQuery,
  ) {
    // A caller who may not see the device's transport may not see its deliveries either.
    await this.getPush(caller, id);
    return this.queries.execute(new ListDeliveries(caller, id, query.page));
  }
}
