import type { SessionEvent } from '#libs/contracts';
import { withoutSearchResults } from '#libs/engine';
import type { Recorded, Streams } from '#libs/eventing';
import { sessions } from '#libs/sessions';

/**
 * Returns the title, message, question or answer in an event as it is stored. What the `direct` agent quotes from
 * a search is left out, because that can be erased apart from the session. Stored spans are offsets
 * into this text.
 */
export function searchableTextOf({ type, data }: SessionEvent): string {
  if (type === 'session.opened' || type === 'session.changed') return data.title ?? '';
  if (type === 'question.asked') return data.question;
  if (type === 'question.answered') return data.content;
  if (type !== 'message.added' || data.warning) return '';
  const { role, content, attachments = [] } = data;
  const said = role === 'assistant' ? withoutSearchResults(content) : content;
  return [said, ...attachments.map(({ name }) => name)].filter(Boolean).join('\n');
}

/** A question and its answer are found as messages are. A title has no role. */
export function roleIn({ type, data }: SessionEvent): 'user' | 'assistant' | undefined {
  if (type === 'question.asked') return 'assistant';
  if (type === 'question.answered') return 'user';
  return type === 'message.added' ? data.role : undefined;
}

/** Returns undefined if the session has been erased. */
export async function eventAt(
  streams: Streams,
  sessionId: string,
  revision: number,
): Promise<Recorded<SessionEvent> | undefined> {
  for await (const event of streams.read(sessions, sessionId, revision, 1))
    if (event.revision === revision) return event;
  return undefined;
}
