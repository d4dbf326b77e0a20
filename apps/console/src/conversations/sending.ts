import { Unreachable, type Client, type Schemas } from 'throughline/client';
import { visible } from '../parts/visible';
import type { Unsent } from './composer/unsent';
import { readFile } from './composer/unsent-files';

export type Outgoing = Pick<Unsent, 'text' | 'idempotencyKey'> & Partial<Pick<Unsent, 'files'>>;

/** Maps an upload's key to its artifact, so that a message which is sent again uploads nothing twice. */
const uploaded = new Map<string, string>();

/** During a run, the message joins that run. */
export async function sendMessage(
  client: Client,
  sessionId: string,
  { text, idempotencyKey, files = [] }: Outgoing,
): Promise<void> {
  const attachments = [];
  for (const file of files) attachments.push(await upload(client, sessionId, file));
  await client.submitMessage(sessionId, text, { idempotencyKey, attachments, whenBusy: 'steer' });
}

async function upload(
  client: Client,
  sessionId: string,
  file: Schemas['Attachment'],
): Promise<string> {
  const idempotencyKey = [sessionId, file.id].join();
  const options = { name: file.name, sessionId, idempotencyKey };
  try {
    const id =
      uploaded.get(idempotencyKey) ??
      (await client.uploadArtifact(await readFile(file), options)).id;
    uploaded.set(idempotencyKey, id);
    return id;
  } catch (cause) {
    const why =
      cause instanceof Unreachable
        ? 'The server did not answer, or the file cannot be read.'
        : (cause as Error).message;
    throw new Error(`“${visible(file.name)}” was not uploaded. ${why}`, { cause });
  }
}
