// A conversation is a session with all its forks. People see it as one, so these act on all of it.
import type { Client } from './client';
import { ApiError } from './errors';
import type { Schemas } from './routes';
import { randomKey } from './transport';

type Session = Schemas['Session'];
type Member = Pick<Session, 'familyId'>;

/** Lists the sessions of a conversation, oldest first. */
export async function familyOf(client: Client, { familyId }: Member): Promise<Session[]> {
  return (await client.list('/v1/sessions', { query: { familyId } })).reverse();
}

export async function changeConversation(
  client: Client,
  member: Member,
  changes: Pick<Schemas['SessionChanges'], 'title' | 'archived'>,
): Promise<void> {
  for (const { id } of await familyOf(client, member)) await client.changeSession(id, changes);
}

/**
 * Erases every session of the conversation, and returns their ids. The one that lists show goes
 * last, so that the conversation stays in view if anything is left.
 */
export async function deleteConversation(client: Client, { familyId }: Member): Promise<string[]> {
  const newestFirst = await client.list('/v1/sessions', { query: { familyId, order: 'spoken' } });
  const family = newestFirst.reverse();
  // A busy session refuses, and must do so before any other is erased.
  const busy = family.filter(({ activeRunId }) => activeRunId !== null);
  for (const { id } of new Set([...busy, ...family]))
    await client.deleteSession(id).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    });
  return family.map(({ id }) => id);
}

export interface Resending extends Pick<Schemas['NewMessage'], 'content' | 'trust'> {
  /** The message that is retried or edited has this revision. */
  readonly revision: number;
  readonly attachments?: readonly Schemas['Attachment'][];
  readonly idempotencyKey?: string;
}

/** Forks a session before one of its messages, and sends that message or an edit of it to the fork. */
export async function resend(
  client: Client,
  session: Pick<Session, 'id' | 'mode'>,
  { revision, content, trust, attachments = [], idempotencyKey = randomKey() }: Resending,
): Promise<{ session: Session; runId: string }> {
  const files = attachments.map(({ id }) => id);
  const request = { revision: revision - 1, mode: session.mode, attachments: files };
  const { attachments: copies, ...fork } = await client.forkSession(session.id, request, {
    idempotencyKey,
  });
  const options = { trust, attachments: copies, idempotencyKey };
  return { session: fork, ...(await client.submitMessage(fork.id, content, options)) };
}
