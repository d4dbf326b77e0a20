import type { SessionEvent } from '#libs/contracts';
import { withoutSearchResults } from '#libs/engine';
import type { Recorded, Streams } from '#libs/eventing';
import { sessions } from '#libs/sessions';

/**
 * Returns the title or the message in an event as it is stored. What the `direct` agent quotes from
 * a search is left out, because that can be erased apart from the session. Stored spans are offsets
 * into this text.
 */
export function searchableTextOf({ type, data }: SessionEvent): string {
  if (type === 'session.opened' || type === 'session.changed') return data.title ?? '';
  if (type !== 'message.added' || data.warning) return '';
  const { role, content, attachments = [] } = data;
  const said = role === 'assistant' ? withoutSearchResults(content) : content;
  return [said, ...attachments.map(({ name }) => name)].filter(Boolean).join('\n');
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
