import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Forbidden, Invalid } from '#libs/contracts';
import type { Run } from '#libs/engine';
import { Leases, Streams } from '#libs/eventing';
import { ChatNotices } from '#libs/features/ports';
import { Grants, newId } from '#libs/identity';
import { AgentDirectory, Runs, ToolSets, addressOf, firstRunOf, sessions } from '#libs/sessions';
import { advanceSchedule, startOccurrence, type OccurrenceFacts } from '../decisions';
import type { Firing, ScheduleEvent } from '../events';
import { schedules, type Schedule } from '../schedule';

/**
 * Fires a due occurrence in three steps, which any node can repeat: the schedule records the
 * firing, a session is opened under an id derived from it, and the schedule records that the
 * session exists. A chat that asked for the schedule is made to follow the run before that last step.
 */
export class AdvanceSchedule extends Command<void> {
  constructor(readonly scheduleId: string) {
    super();
  }
}

@CommandHandler(AdvanceSchedule)
export class AdvanceScheduleHandler implements ICommandHandler<AdvanceSchedule> {
  constructor(
    private readonly streams: Streams,
    private readonly grants: Grants,
    private readonly runs: Runs,
    private readonly agents: AgentDirectory,
    private readonly tools: ToolSets,
    private readonly chats: ChatNotices,
    private readonly leases: Leases,
  ) {}

  async execute({ scheduleId }: AdvanceSchedule): Promise<void> {
    const author = { actor: this.leases.actor, correlationId: null };
    const { state, last } = await this.streams.decide(schedules, scheduleId, author, {
      gather: (schedule, { now }) => schedule && this.gatherFacts(schedule, now),
      decide: (schedule, facts) => (schedule && facts ? advanceSchedule(schedule, facts) : []),
    });
    if (!state?.starting) return;
    const { sessionId } = state.starting;
    await this.start(state, state.starting, last?.id ?? null);
    if (state.creator.kind === 'pairing') {
      const { runId } = firstRunOf(sessionId);
      await this.chats.follow(state.creator, { runId, scheduleId, askedIn: state.view.sessionId });
    }
    await this.streams.decide(schedules, scheduleId, author, (schedule): ScheduleEvent[] =>
      schedule?.starting?.sessionId === sessionId
        ? [{ type: 'schedule.started', data: { scheduleId, sessionId } }]
        : [],
    );
  }

  private async gatherFacts(schedule: Schedule, now: Date): Promise<OccurrenceFacts> {
    const { view, lastSessionId } = schedule;
    const [creator, active, terms] = await Promise.all([
      this.grants.of(schedule.creator),
      // A one-off schedule that fired too early must fire again on time, even if that first run is still active.
      lastSessionId === null || view.at !== null
        ? undefined
        : this.runs.active(firstRunOf(lastSessionId)),
      this.agents.termsFor(view).catch((error: unknown) => {
        if (error instanceof Forbidden || error instanceof Invalid) return undefined;
        throw error;
      }),
    ]);
    const previousRun = active && {
      id: active.run.id,
      isDelayedByDevice: await this.isDelayedByDevice(active.run),
    };
    return { now, creator, previousRun, terms };
  }

  /** A run also counts as delayed just after it has resumed, while it makes the call that had to wait. */
  private async isDelayedByDevice({ suspension, calls }: Run): Promise<boolean> {
    if (!suspension) return calls.some(({ handOffDeadline }) => handOffDeadline !== null);
    if (suspension.kind !== 'CHILD_RUN') return suspension.kind === 'HAND_OFF';
    const child = await this.runs.active(addressOf('run', suspension.childRunId));
    return child !== undefined && this.isDelayedByDevice(child.run);
  }

  private async start(
    schedule: Schedule,
    firing: Firing,
    causationId: string | null,
  ): Promise<void> {
    const { sessionId, scopes, terms } = firing;
    const creator = await this.grants.of(schedule.creator);
    const toolSetId = await this.tools.pin({ ...creator, scopes }, terms);
    const events = startOccurrence(schedule, firing, { toolSetId, messageId: newId() });
    const author = {
      actor: { kind: 'schedule', id: schedule.view.id },
      principalId: schedule.creator.principalId,
      correlationId: firstRunOf(sessionId).runId,
      causationId,
    };
    await this.streams.begin(sessions, sessionId, author, (_, { revision }) =>
      revision > 0 ? [] : events,
    );
  }
}
