import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { Forbidden } from '#libs/contracts';
import { declareTool, success, trustOfWorkIn } from '#libs/engine';
import { BuiltIns, authorIn, timeZoneOf } from '#libs/sessions';
import { CreateSchedule } from './commands/create-schedule';
import { FIRING_SCOPES } from './decisions';

const CREATE = declareTool({
  name: 'schedule.create',
  description:
    'Have a prompt run later in a new conversation, once or repeatedly, and the user notified of the answer. Give one of at, inMinutes and cron.',
  arguments: {
    required: {
      prompt: {
        type: 'string',
        minLength: 1,
        description:
          'All that the later run will be told. The user reads its answer, so for a reminder write "Remind me to …".',
      },
    },
    optional: {
      title: { type: 'string', minLength: 1, maxLength: 200 },
      at: { type: 'string', description: 'A local time, such as 2030-01-31T09:00.' },
      inMinutes: { type: 'integer', minimum: 1, maximum: 1_000_000 },
      cron: {
        type: 'string',
        maxLength: 200,
        description: 'Five fields, such as "0 9 * * MON".',
      },
      timeZone: {
        type: 'string',
        description: "Such as Europe/Berlin. By default, the user's.",
      },
    },
  },
  effect: 'execute',
  requiredScopes: FIRING_SCOPES,
  idempotent: true,
  unattended: true,
  personal: true,
});

/** A schedule that an agent creates runs within the bounds of the run that created it. */
@Injectable()
export class ScheduleTools {
  constructor(builtIns: BuiltIns, commands: CommandBus) {
    builtIns.add(CREATE, async (call) => {
      const { session, run, callId, scopes } = call;
      // The occurrences of a child run's schedule would escape the bounds of its parents.
      if (run.lineage) throw new Forbidden('A child run cannot create a schedule.');
      const request = {
        timeZone: timeZoneOf(run),
        ...call.arguments,
        agent: session.agent.name,
        mode: session.mode,
        onDeviceOffline: session.onDeviceOffline,
        trust: trustOfWorkIn(session),
        sessionId: session.id,
      };
      const creator = { credential: run.submitter, scopes };
      const { id, nextAt, timeZone } = await commands.execute(
        new CreateSchedule(authorIn(call), creator, request, callId),
      );
      return success({ id, nextAt, timeZone });
    });
  }
}
