import type { Client, Schemas } from '#libs/client';
import type { Output } from './output';
import { PROGRAM, oneLine, shortened, when } from './terminal';

export const USUAL_RESULTS = 10;

/** Searches titles and messages. A family of forks is one result, and archived ones count too. */
export async function searchConversations(
  client: Client,
  words: string,
  limit = USUAL_RESULTS,
): Promise<Output> {
  const query = { query: words, of: 'conversations' } as const;
  const found = await client.list('/v1/sessions', { query, limit });
  if (!found[0]) return { json: found, text: 'No conversation has any of these words.' };
  const hint = `Go on in the first with: ${PROGRAM} chat --session ${found[0].id}`;
  return { json: found, text: [...found.map(describe), hint].join('\n\n') };
}

function describe(session: Schemas['Session']): string {
  const { id, title, archived, lastMessageAt, openedAt, match } = session;
  const about = `${when(lastMessageAt ?? openedAt)}${archived ? ', archived' : ''}`;
  const isInTitle = match?.revision === null;
  const heading = `${id}  ${oneLine(isInTitle ? marked(match) : shortened(title ?? '', 60))} (${about})`;
  return match && !isInTitle ? `${heading}\n  ${oneLine(marked(match))}` : heading;
}

function marked({ excerpt, highlights }: Schemas['Match']): string {
  return highlights.reduceRight(
    (text, [start = 0, end = 0]) =>
      `${text.slice(0, start)}«${text.slice(start, end)}»${text.slice(end)}`,
    excerpt,
  );
}
