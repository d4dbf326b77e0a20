import type { Schemas } from '#libs/client';
import { toolsLine } from '../chat/narrator';
import { lateResultLine, lateResultsIn } from '../late-results';
import { listing } from '../output';
import { PROGRAM, indented, shortened, when } from '../terminal';
import type { Command } from './command';
import type { Limit } from './options';
import { addRuns } from './runs';

export function addSessions(program: Command): void {
  const sessions = program.subcommand(
    'sessions',
    'list, read, refresh, stop and delete conversations',
  );

  sessions
    .subcommand('list', 'list sessions, newest first', { isDefault: true })
    .limited()
    .requests(async (client, { limit }: Limit) =>
      listing(await client.listSessions(limit), `No sessions yet. "${PROGRAM} chat" opens one.`, {
        ID: 'id',
        TITLE: ({ title }) => shortened(title ?? '', 48),
        AGENT: 'agent',
        MODE: 'mode',
        STATE: ({ activeRunId, tainted }) =>
          `${activeRunId ? 'busy' : 'idle'}${tainted ? ', tainted' : ''}`,
        'LAST ACTIVITY': ({ lastActivityAt }) => when(lastActivityAt),
      }),
    );

  sessions
    .subcommand('show <session>', "print a session's messages, and what its devices answered late")
    .requests(async (client, id: string) => {
      const [session, messages] = await Promise.all([
        client.getSession(id),
        client.listMessages(id),
      ]);
      const lateResults = await lateResultsIn(client, session);
      const paragraphs = messages.map(messageText);
      for (const late of lateResults.toReversed()) {
        const place = messages.findLastIndex(({ at }) => at <= late.at) + 1;
        const paragraph = `late result, ${when(late.at)}\n  ${lateResultLine(late.tool, late)}`;
        paragraphs.splice(place, 0, paragraph);
      }
      const text = paragraphs.join('\n\n') || 'No messages yet.';
      return { json: { ...session, messages, lateResults }, text };
    });

  sessions
    .subcommand('refresh <session>', 'let a session see the tools that are attached now')
    .requests(async (client, id: string) => {
      const pin = await client.refreshTools(id);
      return { json: pin, text: toolsLine(pin) };
    });

  sessions
    .subcommand(
      'delete <session>',
      "erase a session's content for good; a record of its calls stays",
    )
    .requests(async (client, id: string) => {
      await client.deleteSession(id);
      return { json: { id }, text: `Erased ${id}.` };
    });

  sessions
    .subcommand('cancel <session>', "cancel a session's active run")
    .requests(async (client, id: string) => {
      const { activeRunId: runId } = await client.getSession(id);
      if (!runId) return { json: { runId }, text: 'The session has no active run.' };
      await client.cancelRun(runId);
      return { json: { runId }, text: `Cancelled ${runId}.` };
    });

  addRuns(program);
}

function messageText(message: Schemas['Message']): string {
  const { role, at, content, runId, origin, trust, attachments = [] } = message;
  const via = origin.via ? ` from ${JSON.stringify(origin.via.name)}` : '';
  const label = role === 'user' && trust !== 'USER' ? ` (${trust})` : '';
  const lines = [content, ...attachments.map(({ id, name }) => `+ ${name} (artifact ${id})`)];
  return `${runId === null ? 'note' : role}${via}${label}, ${when(at)}\n  ${indented(lines.join('\n'))}`;
}
