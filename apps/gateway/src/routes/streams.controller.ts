import { Controller, Get, Headers, Param, Query, Res } from '@nestjs/common';
import { ApiHeader, ApiTags } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import {
  Observable,
  concatMap,
  filter,
  map,
  mergeAll,
  share,
  startWith,
  takeUntil,
  takeWhile,
  withLatestFrom,
} from 'rxjs';
import { ChangeStream, Invalid, SessionStream, type Change, type Draft } from '#libs/contracts';
import { LiveFeed, type Envelope } from '#libs/eventing';
import { Grants, type Caller, type Grant } from '#libs/identity';
import { Watchers, Transcripts } from '#libs/sessions';
import { IDS, MESSAGE_ADDED } from '../examples';
import { Authenticated, ForSharedDevices, Needs } from '../http/access';
import { Integer, Optional } from '../http/fields';
import { Responds } from '../http/openapi';
import { changesIn } from '../streaming/changes';
import { RunChanges } from '../streaming/run-changes';
import type { Frame } from '../streaming/event-stream';
import { EventStreams } from '../streaming/event-streams';
import { SessionFollower } from '../streaming/session-follower';
import { Visibility } from '../visibility';

class ResumeQuery {
  @Optional('Start after this revision. `Last-Event-ID` overrides it.')
  @Integer(0, 2 ** 31 - 1)
  after?: number;

  @Optional('End after this revision.')
  @Integer(0, 2 ** 31 - 1)
  until?: number;
}

@ApiTags('Streams')
@ForSharedDevices('session')
@Controller('v1')
export class StreamsController {
  constructor(
    private readonly sessions: SessionFollower,
    private readonly grants: Grants,
    private readonly feed: LiveFeed,
    private readonly streams: EventStreams,
    private readonly watchers: Watchers,
    private readonly visibility: Visibility,
    private readonly transcripts: Transcripts,
  ) {}

  @Get('sessions/:id/events')
  @Needs('session.read')
  @ApiHeader({ name: 'last-event-id', required: false, description: 'Start after this revision.' })
  @Responds(200, SessionStream, "Replay a session's events exactly, and follow it live", {
    description:
      'Each stored event is a frame with its revision as `id`, and comes once and in order. Drafts come in between, have no `id`, and may be lost. The stream stays open across runs, with a comment after 15 seconds of silence. If the connection ends, reconnect with the last `id` as `Last-Event-ID`.',
    example: {
      query: { after: 0, until: 1 },
      answer: [{ id: 1, event: 'message.added', data: MESSAGE_ADDED }],
    },
  })
  followSession(
    @Authenticated() caller: Caller,
    @Param('id') id: string,
    @Query() { after = -1, until = Infinity }: ResumeQuery,
    @Headers('last-event-id') lastEventId: string | undefined,
    @Res() reply: FastifyReply,
  ) {
    if (lastEventId && !/^\d+$/.test(lastEventId))
      throw new Invalid('Last-Event-ID must be the id of a frame: a revision.');
    const from = (lastEventId ? Number(lastEventId) : after) + 1;
    if (until < from)
      throw new Invalid('until must be greater than the revision after which the stream starts.');
    return this.streams.serve(reply, async (stream) =>
      (await this.sessions.follow(caller, id, from, stream)).pipe(
        map(frameOf),
        takeWhile((frame) => frame.id !== until, true),
      ),
    );
  }

  @Get('changes')
  @Needs('token')
  @Responds(200, ChangeStream, 'Learn which listed things change', {
    description:
      'Each frame is named `<kind>.changed`, and says only what to read again. The caller hears of the things that its scopes let it list. Frames have no ids and are not replayed, so read your lists whenever the stream opens.',
    example: {
      answer: [{ event: 'session.changed', data: { kind: 'session', id: IDS.sessions } }],
    },
  })
  followChanges(@Authenticated() caller: Caller, @Res() reply: FastifyReply) {
    const grant = this.grants.watch(caller.credential).pipe(share());
    const { id, principalId } = caller.credential;
    const ofRuns = new RunChanges(this.transcripts);
    const changes = this.feed.ofPrincipal(principalId).pipe(
      withLatestFrom(grant.pipe(startWith(caller))),
      concatMap(async ([envelope, viewer]) =>
        this.visibleOf(changesIn(envelope, viewer, await ofRuns.in(envelope)), viewer),
      ),
      mergeAll(),
      map((change) => ({ event: `${change.kind}.changed`, data: change })),
      takeUntil(grant.pipe(filter(({ revoked }) => revoked))),
    );
    // This stream announces the session that holds a note, so the note counts as seen.
    const seesNotes = caller.scopes.includes('session.read') && caller.sharedSince === undefined;
    const watched = seesNotes ? [id, principalId] : [];
    return this.streams.serve(
      reply,
      () =>
        new Observable<Frame>((frames) => {
          for (const it of watched) frames.add(this.watchers.watch(it));
          return changes.subscribe(frames);
        }),
    );
  }

  private async visibleOf(changes: readonly Change[], viewer: Grant): Promise<Change[]> {
    const seen = await Promise.all(changes.map((change) => this.visibility.sees(viewer, change)));
    return changes.filter((_, n) => seen[n]);
  }
}

function frameOf(item: Envelope | Draft): Frame {
  return 'revision' in item
    ? { id: item.revision, event: item.type, data: item }
    : { event: item.type, data: { type: item.type, ...item.data } };
}
