import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { merge } from 'rxjs';
import { Leases, LiveFeed } from '#libs/eventing';
import { DeliverNotice, msUntilRetry, notifications } from '#libs/features/notifications';
import { schedules } from '#libs/features/schedules';
import { Background, Wakeup, atMost, pause } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { sessionEvents } from '#libs/sessions';
import { PendingDeliveries, PendingWork, noticeRaisedBy, type PendingDelivery } from '#projections';

/** Caps the concurrent attempts for each device, so that a hanging service delays only its own. */
const PER_DEVICE = 16;
const LONGEST_SLEEP_MS = 10_000;
/** Under load, notices arrive constantly. This pause lets one query find many of them. */
const COALESCE_MS = 100;

/** Most notices have no recipient, and looking for them would hurry the projector for nothing. */
const AFTER_NOTHING_MS = 400;
const AFTER_ERROR_MS = 2000;
const DRAIN_MS = 3000;

/** Delivers notices as they fall due, on the node that holds the lease. */
@Injectable()
export class Outbox {
  private readonly background: Background;
  private readonly attempts: Background;
  /** Maps each delivery that is being attempted to its device. */
  private readonly inFlight = new Map<string, string>();
  private readonly wakeup = new Wakeup();

  constructor(
    private readonly pending: PendingDeliveries,
    private readonly pendingWork: PendingWork,
    private readonly commands: CommandBus,
    private readonly feed: LiveFeed,
    private readonly leases: Leases,
    private readonly log: Log,
  ) {
    this.background = new Background(log.failure('the outbox was interrupted'));
    this.attempts = new Background(log.failure('a delivery was interrupted'));
  }

  start(baseUrl: string): void {
    this.background.repeat((signal) =>
      this.leases.whileHolding('outbox', signal, (held) => this.work(baseUrl, held)),
    );
  }

  async stop(): Promise<void> {
    await this.background.stop();
    await atMost(DRAIN_MS, this.attempts.stop());
  }

  private async work(baseUrl: string, signal: AbortSignal): Promise<void> {
    const subscription = merge(
      this.feed.ofKind(sessionEvents),
      this.feed.ofKind(schedules.events),
    ).subscribe((event) => {
      if (noticeRaisedBy(event)) this.wakeup.notify();
    });
    subscription.add(this.feed.ofKind(notifications.events).subscribe(this.wakeup.notify));
    try {
      while (!signal.aborted) {
        const seen = this.wakeup.count;
        const [now, steadyNow] = [new Date(), await this.pendingWork.steadyNow()];
        let sleepMs = LONGEST_SLEEP_MS;
        const deliveries = await this.pending.next(PER_DEVICE, now, [...this.inFlight.keys()]);
        for (const delivery of deliveries) {
          const isFirstAttempt = delivery.dueAt === delivery.notice.at;
          const waitMs = isFirstAttempt ? 0 : msUntilRetry(delivery.dueAt, now);
          if (waitMs > 0) sleepMs = Math.min(sleepMs, waitMs);
          else this.attempt(delivery, baseUrl, steadyNow);
        }
        await pause(deliveries.length > 0 ? COALESCE_MS : AFTER_NOTHING_MS, signal);
        await this.wakeup.wait(seen, Math.max(1, sleepMs - COALESCE_MS), signal);
      }
    } finally {
      subscription.unsubscribe();
    }
  }

  private attempt(delivery: PendingDelivery, baseUrl: string, steadyNow: Date): void {
    const { id, deviceId } = delivery;
    if ([...this.inFlight.values()].filter((it) => it === deviceId).length >= PER_DEVICE) return;
    this.inFlight.set(id, deviceId);
    this.attempts.run(async () => {
      try {
        await this.commands.execute(new DeliverNotice(delivery, baseUrl, steadyNow));
      } catch (error) {
        this.log.error('a delivery was interrupted', error, {
          notificationId: delivery.notice.id,
          deviceId,
        });
        await pause(AFTER_ERROR_MS, this.attempts.signal);
      } finally {
        this.inFlight.delete(id);
        this.wakeup.notify();
      }
    });
  }
}
