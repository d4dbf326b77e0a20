import { Injectable } from '@nestjs/common';
import type { Span, Trust } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import type { ConversationQuotes } from '#libs/features/ports';
import { sessions } from '#libs/sessions';
import { eventAt, roleIn, searchableTextOf } from './searchable-text';

const ERASED = '[This conversation has been deleted.]';

/** A session stores this of another that its agent found. It holds none of that one's text. */
export type SessionReference = Readonly<{
  sessionId: string;
  titleRevision: number | null;
  trust: Trust;
  messages: readonly MessageReference[];
}>;

export type MessageReference = Readonly<{ revision: number; span: Span }>;

@Injectable()
export class MessageQuotes implements ConversationQuotes {
  constructor(private readonly streams: Streams) {}

  async resolve(principalId: string | null, stored: unknown): Promise<object> {
    const { items } = stored as { items: readonly SessionReference[] };
    const found = await Promise.all(items.map((it) => this.itemOf(principalId, it)));
    return { method: 'keyword', items: found };
  }

  private async itemOf(principalId: string | null, reference: SessionReference): Promise<object> {
    const { sessionId, titleRevision, trust } = reference;
    const [{ state }, titling, ...messages] = await Promise.all([
      this.streams.load(sessions, sessionId),
      titleRevision === null ? undefined : eventAt(this.streams, sessionId, titleRevision),
      ...reference.messages.map((it) => this.messageOf(sessionId, it)),
    ]);
    // The events outlast the tombstone for a moment, so only the state tells of an erasure at once.
    if (state?.principalId !== principalId) return { sessionId, erased: true, text: ERASED };
    const title = titling ? searchableTextOf(titling) : null;
    return { sessionId, title, trust, messages: messages.flat() };
  }

  private async messageOf(
    sessionId: string,
    { revision, span: [start, end] }: MessageReference,
  ): Promise<object[]> {
    const event = await eventAt(this.streams, sessionId, revision);
    if (!event) return [];
    const { type, data } = event;
    const whole = searchableTextOf(event);
    const text = `${start > 0 ? '…' : ''}${whole.slice(start, end)}${end < whole.length ? '…' : ''}`;
    const inherited = type === 'message.added' && data.runId === null ? data.inherited : undefined;
    return [{ role: roleIn(event), at: inherited?.at ?? event.at, text }];
  }
}
