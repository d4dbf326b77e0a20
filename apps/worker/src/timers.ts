import { Injectable } from '@nestjs/common';
import { CommandBus, type Command } from '@nestjs/cqrs';
import { filter } from 'rxjs';
import type { SessionEvent } from '#libs/contracts';
import { endingOf } from '#libs/engine';
import { Leases, LiveFeed } from '#libs/eventing';
import { ClearUpload } from '#libs/features/artifacts';
import { AdvanceSchedule } from '#libs/features/schedules';
import { DetachDevice } from '#libs/identity';
import { Background, Wakeup, atMost, untilBeat } from '#libs/platform/concurrency';
import { Log } from '#libs/platform/logging';
import { EstimateRequest, PerformRunTask, sessionEvents } from '#libs/sessions';
import { PendingWork, WORK_BATCH, keyOfTask, type TimerTask } from '#projections';
import { credentialEvents } from './credential-events';
import { Retries } from './retries';

/** These events make a task due at once, without waiting for the next tick. */
const URGENT = ['device.attached', 'device.revoked', 'principal.key_revoked', 'sender.unpaired'];

/**
 * Runs the tasks that fall due with time, or that follow from an event in another stream, on the
 * node that holds the lease.
 */
@Injectable()
export class Timers {
  private readonly background: Background;
  private readonly running = new Map<string, Promise<boolean>>();
  private readonly retries = new Retries();

  constructor(
    private readonly pendingWork: PendingWork,
    private readonly commands: CommandBus,
    private readonly feed: LiveFeed,
    private readonly leases: Leases,
    private readonly log: Log,
  ) {
    this.background = new Background(log.failure('the timers were interrupted'));
  }

  start(): void {
    this.background.repeat((signal) =>
      this.leases.whileHolding('timers', signal, (held) => this.tick(held)),
    );
  }

  stop(): Promise<void> {
    return this.background.stop();
  }

  private async tick(signal: AbortSignal): Promise<void> {
    const due = new Wakeup();
    const subscription = credentialEvents(this.feed, URGENT).subscribe(due.notify);
    subscription.add(
      this.feed.ofKind(sessionEvents).pipe(filter(childRunEvents())).subscribe(due.notify),
    );
    try {
      while (!signal.aborted) {
        const seen = due.count;
        const tasks = await this.pendingWork.tasks(this.retries.postponed());
        // A slow task must not delay the next tick. A schedule may wait for an MCP server, and an
        // upload for its store.
        const work = Promise.all(tasks.map((task) => this.begin(task)));
        if (!(await atMost(this.leases.tickMs, work))) continue;
        const moreIsDue = tasks.length >= WORK_BATCH && (await work).some(Boolean);
        if (!moreIsDue) await due.wait(seen, untilBeat(this.leases.tickMs), signal);
      }
    } finally {
      subscription.unsubscribe();
      await Promise.all(this.running.values());
    }
  }

  private begin(task: TimerTask): Promise<boolean> {
    const key = keyOfTask(task);
    const work =
      this.running.get(key) ?? this.perform(task).finally(() => this.running.delete(key));
    this.running.set(key, work);
    return work;
  }

  /** A task that fails stays pending, and holds up no other. */
  private async perform(task: TimerTask): Promise<boolean> {
    try {
      await this.retries.attempt(keyOfTask(task), () => this.commands.execute(commandFor(task)));
      return true;
    } catch (error) {
      this.log.error('a task failed', error, { task: task.kind, id: task.id });
      return false;
    }
  }
}

/** Picks the events by which a run waits for a child, and those that end either of the two. */
function childRunEvents(): (event: SessionEvent) => boolean {
  const related = new Set<string>();
  return (event) => {
    if (event.type === 'run.queued' && event.data.lineage) related.add(event.data.runId);
    if (event.type !== 'run.suspended' || event.data.kind !== 'CHILD_RUN')
      return related.delete(endingOf(event)?.runId ?? '');
    related.add(event.data.runId);
    return true;
  };
}

function commandFor(task: TimerTask): Command<void> {
  switch (task.kind) {
    case 'detach':
      return new DetachDevice(task.id, task.subjectId, 'node_lost');
    case 'estimate request':
      return new EstimateRequest(task.id, task.subjectId);
    case 'advance schedule':
      return new AdvanceSchedule(task.id);
    case 'clear upload':
      return new ClearUpload(task.id);
    default:
      return new PerformRunTask(task);
  }
}
