import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { auditTime, merge } from 'rxjs';
import { Leases, LiveFeed } from '#libs/eventing';
import { IssuedItems, RecordRevocation } from '#libs/identity';
import { Background, Wakeup } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { credentialEvents } from './credential-events';

const BATCH = 200;
const LONGEST_SLEEP_MS = 60_000;
const AFTER_ERROR_MS = 2000;

const REVOCATIONS = ['device.revoked', 'principal.key_revoked'];

/**
 * An item can be stored just after its issuer's revocation. Authorization already refuses such an
 * item, so recording its revocation can wait this long.
 */
const AFTER_ISSUE_MS = 1000;
const ISSUES = [
  'device.registered',
  'principal.key_issued',
  'sender.paired',
  'device.push_set',
  'device.delegation_enabled',
];

/**
 * Records the revocation of each item whose issuer was revoked, on the node that holds the lease.
 */
@Injectable()
export class RevocationRecorder {
  private readonly background: Background;

  constructor(
    private readonly issued: IssuedItems,
    private readonly commands: CommandBus,
    private readonly feed: LiveFeed,
    private readonly leases: Leases,
    private readonly log: Log,
  ) {
    this.background = new Background(log.failure('recording revocations was interrupted'));
  }

  start(): void {
    this.background.repeat((signal) =>
      this.leases.whileHolding('revocations', signal, (held) => this.work(held)),
    );
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  private async work(signal: AbortSignal): Promise<void> {
    const wakeup = new Wakeup();
    const subscription = merge(
      credentialEvents(this.feed, REVOCATIONS),
      credentialEvents(this.feed, ISSUES).pipe(auditTime(AFTER_ISSUE_MS)),
    ).subscribe(wakeup.notify);
    try {
      while (!signal.aborted) {
        const seen = wakeup.count;
        const items = await this.issued.unrecorded(BATCH);
        let sleepMs = items.length === BATCH ? 1 : LONGEST_SLEEP_MS;
        for (const item of items) {
          await this.commands.execute(new RecordRevocation(item)).catch((error: unknown) => {
            this.log.error('could not record a revocation', error, { id: item.id });
            sleepMs = AFTER_ERROR_MS;
          });
        }
        await wakeup.wait(seen, sleepMs, signal);
      }
    } finally {
      subscription.unsubscribe();
    }
  }
}
