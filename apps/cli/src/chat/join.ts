import { Client, type Schemas } from '#libs/client';
import { connect } from '../connection';
import { PROGRAM, say } from '../terminal';
import { Chat } from './chat';
import { toolsLine } from './narrator';

export async function chat(options: Schemas['NewSession'] & { session?: string }): Promise<void> {
  const client = await connect();
  const id = options.session ?? (await open(client, options));
  const [me, session] = await Promise.all([client.me(), client.getSession(id)]);
  // This client retries, so that a chat outlasts a restart of the server.
  await new Chat(new Client(client.url, client.token), me, session).run();
}

async function open(client: Client, request: Schemas['NewSession']): Promise<string> {
  const { id, tools } = await client.openSession(request);
  say(`Session ${id}. Join it elsewhere with: ${PROGRAM} chat --session ${id}`);
  say(toolsLine({ tools }));
  say('Ctrl-C stops a run, Ctrl-D leaves, and /help lists the commands.\n');
  return id;
}
