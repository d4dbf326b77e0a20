import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { MessageView } from '#libs/contracts';
import { Reader, Streams, type Listing, type PageRequest } from '#libs/eventing';
import { isId, type Grant } from '#libs/identity';
import { sessionIdOfThread } from '../addresses';
import { isVisibleTo, loadSession, sessions } from '../session';
import { Transcripts } from '../transcripts';

/** Returns the id of a thread's session, if it has one. A session's own id names it too. */
export class FindThread extends Query<string | undefined> {
  constructor(
    readonly viewer: Grant,
    readonly threadId: string,
  ) {
    super();
  }
}

@QueryHandler(FindThread)
export class FindThreadHandler implements IQueryHandler<FindThread> {
  constructor(private readonly streams: Streams) {}

  async execute({ viewer, threadId }: FindThread): Promise<string | undefined> {
    for (const id of [threadId, sessionIdOfThread(viewer, threadId)].filter(isId)) {
      const { state } = await this.streams.load(sessions, id);
      if (isVisibleTo(viewer, state)) return id;
    }
    return undefined;
  }
}

export class ListMessages extends Query<Listing<MessageView>> {
  constructor(
    readonly principalId: string,
    readonly sessionId: string,
    readonly page: PageRequest,
  ) {
    super();
  }
}

@QueryHandler(ListMessages)
export class ListMessagesHandler implements IQueryHandler<ListMessages> {
  constructor(
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly reader: Reader,
  ) {}

  async execute({ principalId, sessionId, page }: ListMessages): Promise<Listing<MessageView>> {
    const session = await loadSession(this.streams, principalId, sessionId);
    const pager = this.reader.pager(`messages of ${session.id}`, page);
    return pager.take(
      this.messages(session.id, pager.fromRevision),
      ({ revision }) => revision,
      (message) => message,
    );
  }

  private async *messages(sessionId: string, from: number): AsyncIterable<MessageView> {
    for await (const { type, data, revision, at } of this.transcripts.read(sessionId, from)) {
      if (type !== 'message.added') continue;
      const { messageId: id, role, content, trust, origin, runId, attachments } = data;
      const inherited = runId === null ? data.inherited : undefined;
      // A fork inherits a step that has only calls as a message without text.
      if (content === '' && inherited?.calls.length) continue;
      yield {
        id,
        revision,
        role,
        content,
        trust,
        origin,
        attachments,
        warning: data.warning,
        stopped: data.stopped,
        steered: runId !== null && data.steeredBy ? true : undefined,
        inherited: inherited && true,
        runId,
        at: inherited?.at ?? at,
      };
    }
  }
}
