import { describeRepetition, type Schemas } from '#libs/client';
import { MODES, OFFLINE_CHOICES, describeOccurrence } from '#libs/contracts/vocabulary';
import { listing, sheetOf, type JsonOption } from '../output';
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
        WHEN: timingOf,
        STATUS: statusOf,
        NEXT: ({ nextAt }) => when(nextAt),
        'LAST RUN': lastRunOf,
      });
    });

  schedules
    .subcommand('show <id>', 'print a schedule, and how its last run went')
    .requests(async (client, id: string) => {
      const schedule = await client.request('get', '/v1/schedules/{id}', { id });
      const { title, prompt, cron, nextAt, lastRun } = schedule;
      const text = sheetOf([
        ['Title', title],
        ['Prompt', prompt],
        ['When', timingOf(schedule)],
        ['Cron', cron ?? undefined],
        ['Status', statusOf(schedule)],
        ['Next', nextAt ? when(nextAt) : undefined],
        ['Last run', lastRunOf(schedule)],
        ['Failure', lastRun?.failure?.detail],
        ['To open it', lastRun ? `${PROGRAM} chat --session ${lastRun.sessionId}` : undefined],
      ]);
      return { json: schedule, text };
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
      const repeats = schedule.cron === null ? '' : ` ${timingOf(schedule)}.`;
      const text = `Scheduled ${schedule.id}.${repeats} It first runs ${when(schedule.nextAt)}.`;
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

function timingOf(schedule: Schemas['Schedule']): string {
  const { cron, at } = schedule;
  return cron === null ? `Once, ${when(at)}` : describeRepetition({ ...schedule, cron });
}

function statusOf({ status, orphaned }: Schemas['Schedule']): string {
  return orphaned ? 'paused: creator gone' : status;
}

function lastRunOf({ lastRun }: Schemas['ScheduleReport']): string | undefined {
  if (!lastRun) return undefined;
  return `${lastRun.status.toLowerCase().replaceAll('_', ' ')}, ${when(lastRun.queuedAt)}`;
}
