import { changeConversation, deleteConversation, type Schemas } from '#libs/client';
import { MODES, OFFLINE_CHOICES } from '#libs/contracts/vocabulary';
import { toolsLine } from '../chat/narrator';
import { USUAL_RESULTS, searchConversations } from '../found-sessions';
import { lateResultLine, lateResultsIn } from '../late-results';
import { listing } from '../output';
import { PROGRAM, indented, shortened, when } from '../terminal';
import type { Command } from './command';
import { wholeNumber, type Limit } from './options';

export function addSessions(program: Command): void {
  const sessions = program.subcommand(
    'sessions',
    'list, search, read, change, stop and delete conversations',
  );

  sessions
    .subcommand('list', 'list sessions, newest first, with one for each family of forks', {
      isDefault: true,
    })
    .option('--archived', 'list the archived ones instead')
    .option('--forks', 'list every fork')
    .limited()
    .requests(
      async (client, { limit, archived, forks }: Limit & { archived?: true; forks?: true }) => {
        const query = {
          archived: archived ? 'true' : 'false',
          forks: forks ? 'all' : 'latest',
        } as const;
        const none = archived
          ? 'No session is archived.'
          : `No sessions yet. "${PROGRAM} chat" opens one.`;
        return listing(await client.list('/v1/sessions', { query, limit }), none, {
          ID: 'id',
          TITLE: ({ title }) => shortened(title ?? '', 48),
          AGENT: 'agent',
          MODE: 'mode',
          STATE: ({ activeRunId, tainted }) =>
            `${activeRunId ? 'busy' : 'idle'}${tainted ? ', tainted' : ''}`,
          'LAST ACTIVITY': ({ lastActivityAt }) => when(lastActivityAt),
        });
      },
    );

  sessions
    .subcommand('search <words...>', 'find conversations by their titles and messages, best first')
    .limited(USUAL_RESULTS)
    .requests((client, words: string[], { limit }: Limit) =>
      searchConversations(client, words.join(' '), limit),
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
    .subcommand('rename <session> <title>', 'give a conversation a title')
    .requests(async (client, id: string, title: string) => {
      await changeConversation(client, await client.getSession(id), { title });
      return { json: { id, title }, text: `Renamed ${id}.` };
    });

  for (const [name, archived, description] of [
    ['archive', true, 'hide a conversation from lists, until its next message'],
    ['unarchive', false, 'bring an archived conversation back'],
  ] as const)
    sessions.subcommand(`${name} <session>`, description).requests(async (client, id: string) => {
      await changeConversation(client, await client.getSession(id), { archived });
      return { json: { id, archived }, text: `${archived ? 'Archived' : 'Brought back'} ${id}.` };
    });

  sessions
    .subcommand('set <session>', "change a session's mode, or its wait for devices")
    .choice('--mode <mode>', 'the mode; a more lenient one applies from the next run', MODES)
    .choice(
      '--on-device-offline <choice>',
      'what a call to an offline device does',
      OFFLINE_CHOICES,
    )
    .requests(async (client, id: string, { mode, onDeviceOffline }: Schemas['SessionChanges']) => {
      if (!mode && !onDeviceOffline) throw new Error('Give --mode or --on-device-offline.');
      return {
        json: await client.changeSession(id, { mode, onDeviceOffline }),
        text: `Changed ${id}.`,
      };
    });

  sessions
    .subcommand('fork <session>', "open a session with a copy of another's messages")
    .option('--revision <n>', 'copy only up to this revision', wholeNumber)
    .requests(async (client, id: string, { revision }: Schemas['NewFork']) => {
      const fork = await client.forkSession(id, { revision });
      return { json: fork, text: `Go on with: ${PROGRAM} chat --session ${fork.id}` };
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
      'erase a conversation for good, with all its forks; a record of its calls stays',
    )
    .requests(async (client, id: string) => {
      const { familyId } = await client.getSession(id);
      const ids = await deleteConversation(client, { familyId });
      return { json: { id, ids }, text: `Erased ${ids.join(', ')}.` };
    });

  sessions
    .subcommand('cancel <session>', "cancel a session's active run")
    .requests(async (client, id: string) => {
      const { activeRunId: runId } = await client.getSession(id);
      if (!runId) return { json: { runId }, text: 'The session has no active run.' };
      await client.cancelRun(runId);
      return { json: { runId }, text: `Cancelled ${runId}.` };
    });
}

function messageText(message: Schemas['Message']): string {
  const { role, at, content, runId, origin, trust, inherited, stopped, attachments = [] } = message;
  const via = origin.via ? ` from ${JSON.stringify(origin.via.name)}` : '';
  const label = role === 'user' && trust !== 'USER' ? ` (${trust})` : '';
  const lines = [content, ...attachments.map(({ id, name }) => `+ ${name} (artifact ${id})`)];
  return `${runId === null && !inherited ? 'note' : role}${via}${label}${stopped ? ' (stopped)' : ''}, ${when(at)}\n  ${indented(lines.join('\n'))}`;
}
