import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import {
  DeadTarget,
  PUSH_LIFE_SECONDS,
  PushFailed,
  Transports,
  type Target,
} from '#libs/adapters/push';
import type { Credential } from '#libs/contracts';
import { Leases, Streams, type Author } from '#libs/eventing';
import { ChatNotices, ScheduleLookup } from '#libs/features/ports';
import {
  Grants,
  Issuers,
  deviceOf,
  devices,
  dropDeadPush,
  type Device,
  type Grant,
} from '#libs/identity';
import { isVisibleTo, sessions } from '#libs/sessions';
import { DeploymentKey } from '#libs/settings';
import { isDue, notifications, recordAttempt, type Delivery, type Result } from '../delivery';
import { isStillPending, kindsReadWith, notificationOf, type Notice } from '../notice';
import { purposeFor } from '../recipients';

/** Makes one attempt and records it. After a crash between the two, the attempt is repeated under the same id. */
export class DeliverNotice extends Command<void> {
  constructor(
    readonly delivery: Delivery,
    readonly baseUrl: string,
    /** The notice's age is measured against this time. */
    readonly steadyNow: Date,
  ) {
    super();
  }
}

@CommandHandler(DeliverNotice)
export class DeliverNoticeHandler implements ICommandHandler<DeliverNotice> {
  constructor(
    private readonly streams: Streams,
    private readonly grants: Grants,
    private readonly issuers: Issuers,
    private readonly transports: Transports,
    private readonly chats: ChatNotices,
    private readonly schedules: ScheduleLookup,
    private readonly key: DeploymentKey,
    private readonly leases: Leases,
  ) {}

  async execute(command: DeliverNotice): Promise<void> {
    const { delivery } = command;
    const { id } = delivery.notice;
    const { state } = await this.streams.load(notifications, id);
    if (!isDue(state, delivery, new Date())) return;
    const result = await this.attempt(command);
    await this.streams.decide(notifications, id, this.authorFor(delivery), (deliveries, { now }) =>
      recordAttempt(deliveries, delivery, result, now),
    );
  }

  /** The streams are read before every attempt, so a revocation also stops what is already queued. */
  private async attempt({ delivery, baseUrl, steadyNow }: DeliverNotice): Promise<Result> {
    const { principalId, deviceId, pairingId, notice } = delivery;
    const recipient: Credential = pairingId
      ? { kind: 'pairing', id: pairingId, principalId }
      : { kind: 'device', id: deviceId, principalId };
    if (!(await this.isRelevant(notice))) return dropped('It was settled first.');
    const [grant, { state }] = await Promise.all([
      this.grants.of(recipient),
      this.streams.load(devices, deviceId),
    ]);
    if (grant.revoked) return dropped(`The ${recipient.kind} has been revoked.`);
    if (!kindsReadWith(grant.scopes).includes(notice.kind))
      return dropped(`The ${recipient.kind} lacks the scope to read it.`);
    if (!(await this.isVisible(notice, grant))) return dropped('The device is shared.');
    const device = await this.issuers.withoutRevoked(deviceOf(principalId, state));
    if (device.mutedKinds.some((kind) => kind === notice.kind))
      return dropped('Its kind is muted.');
    if (steadyNow.getTime() - Date.parse(notice.at) > PUSH_LIFE_SECONDS * 1000)
      return dropped('It is more than a day old.');

    if (!pairingId) return this.push(device, delivery, baseUrl);
    if (!device.link) return { status: 'failed', detail: 'The surface is offline.' };
    await this.chats.show(recipient, notice);
    return { status: 'delivered' };
  }

  private async isRelevant(notice: Notice): Promise<boolean> {
    if (notice.scheduleId !== undefined) {
      const schedule = await this.schedules.find(notice.scheduleId);
      return schedule !== undefined && (notice.kind !== 'schedule_paused' || schedule.orphaned);
    }
    if (notice.sessionId === null) return true;
    const { state: session } = await this.streams.load(sessions, notice.sessionId);
    return session !== undefined && isStillPending(notice, session.run);
  }

  private async isVisible({ kind, sessionId }: Notice, viewer: Grant): Promise<boolean> {
    if (viewer.sharedSince === undefined) return true;
    if (sessionId === null) return kind === 'test';
    return isVisibleTo(viewer, (await this.streams.load(sessions, sessionId)).state);
  }

  private async push({ id, push }: Device, delivery: Delivery, baseUrl: string): Promise<Result> {
    if (!push) return dropped('The device has no push transport any more.');
    const target = JSON.parse(this.key.decrypt(purposeFor(id), push.encryptedTarget)) as Target;
    try {
      await this.transports.send(push.transport, target, notificationOf(delivery.notice, baseUrl));
      return { status: 'delivered' };
    } catch (error) {
      if (!(error instanceof PushFailed)) throw error;
      const { message: detail, retryAfterSeconds } = error;
      if (!(error instanceof DeadTarget)) return { status: 'failed', detail, retryAfterSeconds };
      await this.streams.decide(devices, id, this.authorFor(delivery), (device) =>
        device ? dropDeadPush(device, push.epoch) : [],
      );
      return { status: 'dropped', detail, wasTried: true };
    }
  }

  private authorFor({ principalId, notice }: Delivery): Author {
    return { actor: this.leases.actor, principalId, correlationId: notice.id };
  }
}

function dropped(detail: string): Result {
  return { status: 'dropped', detail };
}
