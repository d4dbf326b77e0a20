import type { Schemas } from '#libs/client';
import { MODES, OFFLINE_CHOICES, describeOccurrence } from '#libs/contracts/vocabulary';
import { listing, type JsonOption } from '../output';
import { PROGRAM, shortened, when } from '../terminal';
import type { Command } from './command';
import type { Limit } from './options';

type AddOptions = JsonOption & Omit<Schemas['NewSchedule'], 'prompt'>;

export function addSchedules(program: Command): void {
  const schedules = program.subcommand('schedules', 'have a prompt run later, once or repeatedly');

  schedules
    .subcommand('list', 'list schedules, newest first', { isDefault: true })
    .requests(async (client) => {
      const items = await client.list('/v1/schedules');
      return listing(items, `No schedules yet. "${PROGRAM} schedules add" makes one.`, {
        ID: 'id',
        TITLE: ({ title }) => shortened(title, 40),
        WHEN: ({ cron, timeZone }) => (cron === null ? 'once' : `${cron} (${timeZone ?? ''})`),
        STATUS: ({ status, orphaned }) => (orphaned ? 'paused: creator gone' : status),
        NEXT: ({ nextAt }) => when(nextAt),
      });
    });

  schedules
    .subcommand('add <prompt...>', 'schedule a prompt; it runs with the scopes that you hold')
    .option('--at <time>', 'run once at this time, such as "2030-01-31 09:00"')
    .option('--cron <expression>', 'run repeatedly, such as "0 9 * * MON-FRI"')
    .option('--time-zone <zone>', "the IANA time zone (default: this machine's)")
    .option('--title <title>', 'the title of the schedule and its sessions')
    .option('--agent <name>', 'the agent that runs the prompt')
    .choice('--mode <mode>', 'the mode, which decides what needs approval', MODES)
    .choice(
      '--on-device-offline <choice>',
      'what a call to an offline device does',
      OFFLINE_CHOICES,
    )
    .requests(async (client, words: string[], { json: _, ...given }: AddOptions) => {
      const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
      const schedule = await client.createSchedule({ timeZone, ...given, prompt: words.join(' ') });
      const text = `Scheduled ${schedule.id}. It first runs ${when(schedule.nextAt)}.`;
      return { json: schedule, text };
    });

  for (const [action, description] of [
    ['pause', 'stop a schedule from firing'],
    ['resume', 'resume a schedule from now, in your name if its creator is gone'],
  ] as const)
    schedules.subcommand(`${action} <id>`, description).requests(async (client, id: string) => {
      const schedule = await client.request('post', `/v1/schedules/{id}/${action}`, { id });
      const { nextAt } = schedule;
      return { json: schedule, text: nextAt ? `It next runs ${when(nextAt)}.` : `Paused ${id}.` };
    });

  schedules
    .subcommand('history <id>', 'list what fired, was skipped or was missed, newest first')
    .limited(50)
    .requests(async (client, id: string, { limit }: Limit) => {
      const items = await client.list('/v1/schedules/{id}/occurrences', { id, limit });
      return listing(items, 'Nothing has fallen due yet.', {
        DUE: ({ dueAt }) => when(dueAt),
        OUTCOME: describeOccurrence,
        SESSION: 'sessionId',
      });
    });

  schedules
    .subcommand('delete <id>', 'erase a schedule and its history; its sessions stay')
    .requests(async (client, id: string) => {
      await client.request('delete', '/v1/schedules/{id}', { id });
      return { json: { id }, text: `Erased ${id}.` };
    });
}
