import { changeConversation, resend, type Client, type Schemas } from '#libs/client';
import { MAX_ATTACHMENTS, MODES } from '#libs/contracts/vocabulary';
import { searchConversations } from '../found-sessions';
import { sheetOf } from '../output';
import { uploadNamedFile } from '../upload';
import { toolsLine } from './narrator';

/** A command works on the chat through this. */
export interface ChatControls {
  readonly client: Client;
  readonly session: Schemas['Session'];
  /** These artifacts go with the next message. */
  readonly attachments: string[];
  print(text: string): void;
  /** Goes on in a fork, in which this run has begun. */
  moveTo(fork: Schemas['Session'], runId: string): void;
}

interface ChatCommand {
  readonly argument?: string;
  readonly does: string;
  run(chat: ChatControls, argument: string): Promise<unknown>;
}

const COMMANDS: Readonly<Record<string, ChatCommand>> = {
  '/attach': {
    argument: 'the path of a file',
    does: 'sends it with your next message',
    run: attach,
  },
  '/retry': { does: 'sends your last message again, in a fork', run: (chat) => sendAgain(chat) },
  '/edit': { argument: 'a text', does: 'replaces your last message, in a fork', run: sendAgain },
  '/search': {
    argument: 'some words',
    does: 'finds conversations by their titles and messages',
    async run(chat, words) {
      chat.print((await searchConversations(chat.client, words)).text);
    },
  },
  '/title': {
    argument: 'a title',
    does: 'renames the conversation',
    run: ({ client, session }, title) => changeConversation(client, session, { title }),
  },
  '/mode': {
    argument: `one of ${MODES.join(', ')}`,
    does: 'sets what needs approval',
    run: setMode,
  },
  '/archive': {
    does: 'hides the conversation from lists, until your next message',
    async run(chat) {
      await changeConversation(chat.client, chat.session, { archived: true });
      chat.print('The conversation is archived.');
    },
  },
  '/refresh': {
    does: 'adds the tools of devices that have attached since',
    async run(chat) {
      chat.print(toolsLine(await chat.client.refreshTools(chat.session.id)));
    },
  },
};

const HELP = sheetOf([
  ...Object.entries(COMMANDS).map(
    ([name, { argument, does }]) =>
      [name, `${argument ? `with ${argument}, ` : ''}${does}`] as const,
  ),
  ['/cancel', 'stops the run, as Ctrl-C does, and keeps what was said'],
  ['/skip', 'goes on without a sleeping device'],
  ['/quit', 'leaves, as Ctrl-D does'],
]);

/** Returns false if the line is a message, as anything is that does not begin with a command. */
export async function runCommand(chat: ChatControls, line: string): Promise<boolean> {
  const [, name = '', argument = ''] = /^(\/\w+)(?:\s+(.*))?$/s.exec(line.trim()) ?? [];
  const command = COMMANDS[name];
  if (name === '/help') chat.print(`${HELP}\nWhat you type during a run joins it.`);
  if (!command) return name === '/help';
  if (!command.argument && argument !== '') return false;
  if (command.argument && argument === '')
    throw new Error(`Write ${name} and ${command.argument}.`);
  await command.run(chat, argument);
  return true;
}

async function attach(chat: ChatControls, file: string): Promise<void> {
  if (chat.attachments.length === MAX_ATTACHMENTS)
    throw new Error(`A message takes at most ${MAX_ATTACHMENTS} files.`);
  const { id, name } = await uploadNamedFile(chat.client, file, { sessionId: chat.session.id });
  chat.attachments.push(id);
  chat.print(`${name} goes with your next message, as the artifact ${id}.`);
}

function setMode({ client, session }: ChatControls, given: string): Promise<unknown> {
  const mode = MODES.find((it) => it === given);
  if (!mode) throw new Error(`${given} is not one of ${MODES.join(', ')}.`);
  return client.changeSession(session.id, { mode });
}

/** The last request is the message that began a run, with all that steered it. */
async function sendAgain(chat: ChatControls, edit?: string): Promise<void> {
  const { client } = chat;
  const session = await client.getSession(chat.session.id);
  if (session.activeRunId) throw new Error('A run is under way. Stop it first, with /cancel.');
  const said = (await client.listMessages(session.id)).filter(
    ({ role, runId, inherited }) => role === 'user' && (runId !== null || inherited),
  );
  const request = said.slice(said.findLastIndex(({ steered }) => !steered));
  if (!request[0]) throw new Error('You have sent no message yet.');
  const lowered = request.find(({ trust }) => trust === 'GUEST' || trust === 'EXTERNAL_UNTRUSTED');
  const texts = request.map(({ content }) => content);
  if (edit !== undefined) texts[texts.length - 1] = edit;
  const { session: fork, runId } = await resend(client, session, {
    revision: request[0].revision,
    content: texts.filter(Boolean).join('\n\n'),
    trust: lowered && 'EXTERNAL_UNTRUSTED',
    attachments: request.flatMap(({ attachments = [] }) => attachments),
  });
  chat.print(`This goes on in the session ${fork.id}.`);
  chat.moveTo(fork, runId);
}
