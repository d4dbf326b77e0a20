import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Conflict, Invalid, type ScheduleView, type Trust } from '#libs/contracts';
import { Streams, type Author } from '#libs/eventing';
import { assertHasScope, derivedId, newId, type Grant } from '#libs/identity';
import { digestOf } from '#libs/platform/json';
import { AgentDirectory, type SessionChoices } from '#libs/sessions';
import { FIRING_SCOPES } from '../decisions';
import type { Creation, ScheduleEvent } from '../events';
import { scheduleOf, schedules } from '../schedule';
import { checkedTiming, type WantedTiming } from '../timing';

const TITLE_LENGTH = 80;

interface ScheduleRequest extends SessionChoices, WantedTiming {
  readonly prompt: string;
  readonly title?: string;
  readonly trust?: Trust;
  readonly inMinutes?: number;
  /** This is set if an agent creates the schedule in that session. */
  readonly sessionId?: string;
}

export class CreateSchedule extends Command<ScheduleView> {
  constructor(
    readonly author: Author,
    readonly creator: Pick<Grant, 'credential' | 'scopes'>,
    readonly request: ScheduleRequest,
    readonly idempotencyKey: string | undefined,
  ) {
    super();
  }
}

@CommandHandler(CreateSchedule)
export class CreateScheduleHandler implements ICommandHandler<CreateSchedule> {
  constructor(
    private readonly streams: Streams,
    private readonly agents: AgentDirectory,
  ) {}

  async execute(command: CreateSchedule): Promise<ScheduleView> {
    const { author, creator, request, idempotencyKey: key } = command;
    const { credential } = creator;
    for (const scope of FIRING_SCOPES) assertHasScope(creator, scope);
    const scheduleId = key === undefined ? newId() : derivedId('schedule', credential.id, key);
    const requestDigest = key === undefined ? null : digestOf(request);
    const { state } = await this.streams.begin(schedules, scheduleId, author, {
      gather: (_, { now, revision }) => (revision === 0 ? this.planFor(command, now) : undefined),
      decide: (schedule, plan): ScheduleEvent[] => {
        if (schedule && schedule.requestDigest !== requestDigest)
          throw new Conflict('idempotency_key_reused', 'This key was used for another schedule.');
        if (!plan) return [];
        return [{ type: 'schedule.created', data: { scheduleId, ...plan, requestDigest } }];
      },
    });
    return scheduleOf(credential.principalId, state).view;
  }

  private async planFor(
    { creator, request }: CreateSchedule,
    now: Date,
  ): Promise<Omit<Creation, 'scheduleId' | 'requestDigest'>> {
    const { prompt, trust = 'USER', sessionId = null, cron, timeZone, inMinutes } = request;
    if (prompt.trim() === '') throw new Invalid('prompt must not be blank.');
    if (inMinutes !== undefined && (request.at ?? cron) !== undefined)
      throw new Invalid('Give only one of at, inMinutes and cron.');
    const at = inMinutes ? new Date(now.getTime() + inMinutes * 60_000).toISOString() : request.at;
    const timing = checkedTiming({ at, cron, timeZone }, now);
    const { agent, ...terms } = await this.agents.termsFor(request);
    const beginning = Array.from(prompt.trim().slice(0, 2 * TITLE_LENGTH)).slice(0, TITLE_LENGTH);
    return {
      title: request.title?.trim() ? request.title : beginning.join('').replace(/\s+/g, ' '),
      prompt,
      trust,
      ...timing,
      agent: agent.name,
      ...terms,
      creator: creator.credential,
      scopes: creator.scopes,
      sessionId,
    };
  }
}
