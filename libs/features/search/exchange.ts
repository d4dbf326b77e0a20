import type { SessionEvent, Trust } from '#libs/contracts';
import { bestSpanOf, firstPieceOf, type Probe } from '#libs/platform/search';
import type { MessageReference } from './message-quotes';
import type { Hit } from './ports';
import { roleIn, searchableTextOf } from './searchable-text';

const QUOTE_LENGTH = 1200;

export interface Quote extends MessageReference {
  readonly trust: Trust;
}

/**
 * Returns the message that matched, or for a title the first message. A search often matches a
 * question where its answer is wanted, so a person's message comes with the last reply to it.
 */
export async function exchangeAt(
  piece: Hit['piece'],
  fromThere: AsyncIterable<SessionEvent & { readonly revision: number }>,
  probes: readonly Probe[],
): Promise<Quote[]> {
  const quotes: Quote[] = [];
  for await (const event of fromThere) {
    const text = searchableTextOf(event);
    const role = roleIn(event);
    if (!role || text === '') continue;
    const { revision, type, data } = event;
    const span =
      revision === piece.revision
        ? bestSpanOf(text, piece.span, probes, QUOTE_LENGTH)
        : ([0, firstPieceOf(text, QUOTE_LENGTH).length] as const);
    // A question or an answer has no label, but an untrusted one has tainted its session.
    const quote: Quote = { revision, span, trust: type === 'message.added' ? data.trust : 'USER' };
    if (quotes.length === 0) {
      if (role === 'assistant') return [quote];
      quotes.push(quote);
    } else if (role === 'assistant') {
      quotes[1] = quote;
    } else if (type === 'message.added' && !('steeredBy' in data)) {
      break;
    }
  }
  return quotes;
}
