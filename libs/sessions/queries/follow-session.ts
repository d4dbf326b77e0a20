import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import {
  Subject,
  concatMap,
  defer,
  filter,
  finalize,
  merge,
  of,
  takeWhile,
  tap,
  type Observable,
} from 'rxjs';
import { Invalid, type Draft } from '#libs/contracts';
import { endingOf } from '#libs/engine';
import { Following, Streams, nextRevision, type Envelope, type Pacing } from '#libs/eventing';
import { checkedId } from '#libs/identity';
import { Drafts } from '../drafts';
import { MemoryQuotes } from '../ports';
import { sessionEvents, sessionOf, sessions } from '../session';
import { Watchers } from '../watchers';

/** Follows a session's events with no gap or repeat. Drafts join once the history is read. */
export class FollowSession extends Query<Observable<Envelope | Draft>> {
  constructor(
    readonly principalId: string,
    readonly sessionId: string,
    readonly fromRevision: number,
    readonly pacing: Omit<Pacing, 'onLive'>,
  ) {
    super();
  }
}

@QueryHandler(FollowSession)
export class FollowSessionHandler implements IQueryHandler<FollowSession> {
  constructor(
    private readonly streams: Streams,
    private readonly following: Following,
    private readonly drafts: Drafts,
    private readonly watchers: Watchers,
    private readonly quotes: MemoryQuotes,
  ) {}

  async execute(query: FollowSession): Promise<Observable<Envelope | Draft>> {
    const { principalId, sessionId, fromRevision, pacing } = query;
    const loaded = await this.streams.load(sessions, checkedId(sessionId, 'session'));
    sessionOf(principalId, loaded.state);
    if (fromRevision > nextRevision(loaded)) {
      throw new Invalid(
        `The cursor lies beyond the session's last revision, ${nextRevision(loaded) - 1}.`,
      );
    }

    return defer(() => {
      let isLive = false;
      // A draft from another node can arrive after the message that replaces it.
      let lastMessageId: string | undefined;
      let runId = loaded.state?.run?.id;
      let resolving: Promise<Envelope> | undefined;
      const soFar = new Subject<Draft>();
      const events = this.following.events(loaded.stream, fromRevision, {
        ...pacing,
        // Without this wait, history would pile up behind an event that is being resolved.
        beforeEvent: async () => {
          await resolving;
          await pacing.beforeEvent?.();
        },
        onLive: () => {
          isLive = true;
          const reply = runId && this.drafts.replyOf(runId);
          if (reply) soFar.next(reply);
        },
      });
      const note = (envelope: Envelope): void => {
        const event = sessionEvents.read(envelope);
        if (event?.type === 'message.added') lastMessageId = event.data.messageId;
        if (event?.type === 'run.queued') runId = event.data.runId;
        if (endingOf(event)?.runId === runId) runId = undefined;
      };
      const isCurrent = (draft: Draft): boolean =>
        isLive && (draft.type !== 'message.delta' || draft.data.messageId !== lastMessageId);
      return merge(
        events.pipe(tap(note)),
        merge(soFar, this.drafts.of(sessionId)).pipe(filter(isCurrent)),
      ).pipe(
        concatMap((item) =>
          'revision' in item && this.quotes.mayBeIn(item)
            ? (resolving = this.quotes.resolve(item))
            : of(item),
        ),
        takeWhile(({ type }) => type !== 'session.deleted', true),
        finalize(this.watchers.watch(sessionId)),
      );
    });
  }
}
