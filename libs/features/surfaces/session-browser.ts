import { Injectable } from '@nestjs/common';
import { Forbidden, shortened } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { ConversationSearch, type FoundSession } from '#libs/features/ports';
import { assertHasScope, checkedId } from '#libs/identity';
import { sessionOf, sessions } from '#libs/sessions';
import { Bindings } from './bindings';
import type { Chat } from './chat';
import { answer, say, type Plan } from './chat-decisions';
import type { Content, Excerpt } from './events';
import type { PairedMessage } from './message';
import { PrincipalActivity } from './ports';
import { describeRun, describeSessions, oneLine } from './reply-texts';

const LISTED_SESSIONS = 10;
const FOUND_SESSIONS = 5;
const MAX_QUERY_LENGTH = 500;

/** Lists, finds and joins the principal's conversations. */
@Injectable()
export class SessionBrowser {
  constructor(
    private readonly streams: Streams,
    private readonly bindings: Bindings,
    private readonly activity: PrincipalActivity,
    private readonly conversations: ConversationSearch,
  ) {}

  async list(received: PairedMessage): Promise<Plan> {
    assertMayBrowseSessions(received);
    const { principalId } = received.surface;
    const recent = await this.activity.recentSessions(principalId, LISTED_SESSIONS);
    if (recent.length === 0) return answer('You have no conversations yet.');
    return { replies: [{ kind: 'sessions', sessionIds: recent.map(({ id }) => id) }] };
  }

  async search(received: PairedMessage, words: string): Promise<Plan> {
    assertMayBrowseSessions(received);
    if (words === '') return answer('Write /search and the words to look for.');
    const query = shortened(words, MAX_QUERY_LENGTH);
    const found = await this.conversations.find(received.grant, query, FOUND_SESSIONS);
    if (found.length === 0) return answer('No conversation has any of those words.');
    const excerpts = (await Promise.all(found.map((it) => this.locate(it)))).flat();
    return { replies: [{ kind: 'sessions', sessionIds: found.map(({ id }) => id), excerpts }] };
  }

  async join(received: PairedMessage, chat: Chat, argument: string): Promise<Plan> {
    assertMayBrowseSessions(received);
    const id = /^\d{1,2}$/.test(argument)
      ? chat.listed[Number(argument) - 1]
      : argument.toLowerCase();
    if (!id)
      return answer("Write /join and a number from /sessions or /search, or a session's id.");
    const { session: found, follow } = await this.bindings.read(checkedId(id, 'session'));
    const session = sessionOf(received.surface.principalId, found);
    if (session.shared)
      throw new Forbidden(
        'Others read and write in that conversation, so it cannot be joined in private.',
      );
    const joined = say(`You have joined session ${id}. ${describeRun(session.run)}`);
    const bound = await this.bindings.bind(received, id, session.agent.name);
    return { events: [bound], replies: follow ? [joined, follow] : [joined] };
  }

  async render({
    sessionIds,
    excerpts = [],
  }: Extract<Content, { kind: 'sessions' }>): Promise<string> {
    const texts = new Map<string, string>();
    for (const { sessionId, revision, start, end } of excerpts) {
      const line = await this.lineAt(sessionId, revision);
      const text = `${start > 0 ? '…' : ''}${line.slice(start, end)}${end < line.length ? '…' : ''}`;
      if (line !== '') texts.set(sessionId, oneLine(text, Infinity));
    }
    return describeSessions(sessionIds, await this.activity.sessionsAmong(sessionIds), texts);
  }

  /** A chat's stream may hold nothing that was said, so it gets only the place of an excerpt. */
  private async locate({ id: sessionId, match }: FoundSession): Promise<Excerpt[]> {
    const { revision } = match;
    if (revision === null) return [];
    const words = match.excerpt.replace(/^…|…$/g, '');
    const start = (await this.lineAt(sessionId, revision)).indexOf(words);
    return start < 0 ? [] : [{ sessionId, revision, start, end: start + words.length }];
  }

  private async lineAt(sessionId: string, revision: number): Promise<string> {
    for await (const event of this.streams.read(sessions, sessionId, revision, 1))
      if (event.revision === revision && event.type === 'message.added')
        return event.data.content.replace(/\s+/g, ' ').trim();
    return '';
  }
}

function assertMayBrowseSessions({ isGuest, to, grant }: PairedMessage): void {
  if (isGuest) throw new Forbidden('A guest cannot list or join other conversations.');
  if (!to.isPrivate) throw new Forbidden('Ask me that in a direct chat.');
  assertHasScope(grant, 'session.read');
}
