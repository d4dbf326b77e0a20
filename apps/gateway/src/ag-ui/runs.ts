import { Injectable } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import {
  concat,
  concatMap,
  defer,
  from,
  mergeAll,
  of,
  takeUntil,
  takeWhile,
  type Observable,
} from 'rxjs';
import {
  Conflict,
  Invalid,
  askIdOf,
  isNote,
  type Beat,
  type Draft,
  type SessionEvent,
} from '#libs/contracts';
import { endingOf } from '#libs/engine';
import type { Recorded } from '#libs/eventing';
import { assertHasScope, type Caller } from '#libs/identity';
import {
  FindThread,
  OpenSession,
  Runs,
  SubmitMessage,
  Transcripts,
  addressOf,
  sessionEvents,
  sessionIdOf,
  type SessionRequest,
} from '#libs/sessions';
import type { EventStream } from '../streaming/event-stream';
import { SessionFollower } from '../streaming/session-follower';
import type { RunAgentInput } from './input';
import { commandFor } from './resume';
import { Thread, interruptOf, type AgUiEvent } from './thread';

type Item = Recorded<SessionEvent> | Draft;

/** The client gets the thread up to `nextRevision` as a snapshot. */
interface Past {
  readonly thread: Thread;
  readonly nextRevision: number;
  /** Tells how the latest run ended, and is undefined while that run is active. */
  readonly ending: Beat | undefined;
}

/**
 * Serves an AG-UI run: it acts on the request, sends a snapshot, and streams the session's run
 * until that ends or needs a person. A request that brings nothing new only joins, which is how a
 * client resumes after a lost connection.
 */
@Injectable()
export class AgUiRuns {
  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
    private readonly transcripts: Transcripts,
    private readonly runs: Runs,
    private readonly follower: SessionFollower,
  ) {}

  async open(
    caller: Caller,
    input: RunAgentInput,
    settings: SessionRequest,
    stream: EventStream,
  ): Promise<Observable<AgUiEvent>> {
    const { threadId, runId, userMessage: message } = input;
    const answers = (input.resume ?? []).map((entry) => commandFor(caller, entry));
    const sessionId = await this.sessionFor(caller, threadId, settings);
    let past = await this.read(sessionId);
    const isNew = message !== undefined && !past.thread.has(message.id);
    if (isNew && answers.length > 0)
      throw new Invalid(
        'A request cannot both resume a run and bring a new message. Resume first.',
      );
    for (const command of answers) await this.commands.execute(command).catch(ignoreConflict);
    if (isNew) {
      assertHasScope(caller, 'run.write');
      const submission = new SubmitMessage(
        caller,
        sessionId,
        { content: message.content, timeZone: message.timeZone },
        `ag-ui ${message.id}`,
      );
      const { revision } = addressOf('run', (await this.commands.execute(submission)).runId);
      past = await this.read(sessionId, revision, revision < past.nextRevision ? undefined : past);
    }

    const { thread } = past;
    const finished = (outcome: object): AgUiEvent => ({
      type: 'RUN_FINISHED',
      threadId,
      runId,
      outcome,
    });
    const rest = past.ending
      ? await this.endAt(past.ending, thread, finished)
      : this.follow(caller, sessionId, past.nextRevision, stream).pipe(
          concatMap((item) =>
            thread.tell(item, !('stream' in item) || sessionIdOf(item) === sessionId),
          ),
          concatMap(async (beat) => [
            ...thread.apply(beat),
            ...(await this.endAt(beat, thread, finished)),
          ]),
          mergeAll(),
        );
    return concat(
      of({ type: 'RUN_STARTED', threadId, runId, metadata: { sessionId } }, thread.snapshot),
      rest,
    ).pipe(
      takeWhile(({ type }) => type !== 'RUN_FINISHED' && type !== 'RUN_ERROR', true),
      takeUntil(this.follower.lossOf(caller)),
    );
  }

  async sessionFor(caller: Caller, threadId: string, settings: SessionRequest): Promise<string> {
    const found = await this.queries.execute(new FindThread(caller, threadId));
    if (found !== undefined) return found;
    assertHasScope(caller, 'session.write');
    return (await this.commands.execute(new OpenSession(caller, settings, { threadId }))).id;
  }

  /** If the last event is a suspension, this leaves it for `follow`, which reports the wait. */
  private async read(sessionId: string, lastRevision = Infinity, earlier?: Past): Promise<Past> {
    const thread = earlier?.thread ?? new Thread();
    let { nextRevision, ending }: Omit<Past, 'thread'> = earlier ?? {
      nextRevision: 0,
      ending: { is: 'completed' },
    };
    let suspendedAt: number | undefined;
    for await (const event of this.transcripts.read(sessionId, nextRevision)) {
      if (event.revision > lastRevision) break;
      const beats = thread.tell(event, true);
      for (const beat of beats) thread.apply(beat);
      nextRevision = event.revision + 1;
      if (event.type === 'message.added' && !isNote(event)) ending = undefined;
      if (endingOf(event)) ending = beats.at(-1);
      if (event.type === 'run.suspended') suspendedAt = event.revision;
      if (event.type === 'run.resumed' || endingOf(event)) suspendedAt = undefined;
    }
    return { thread, ending, nextRevision: suspendedAt ?? nextRevision };
  }

  /** While a run waits for a child, its stream carries the child's events. */
  private follow(
    caller: Caller,
    sessionId: string,
    fromRevision: number,
    stream: EventStream,
  ): Observable<Item> {
    return defer(() => this.follower.follow(caller, sessionId, fromRevision, stream)).pipe(
      mergeAll(),
      concatMap((stored): Observable<Item> => {
        const item = 'revision' in stored ? sessionEvents.read(stored) : stored;
        if (item?.type !== 'run.suspended' || item.data.kind !== 'CHILD_RUN')
          return from(item ? [item] : []);
        const { childSessionId, childRunId } = item.data;
        return this.follow(caller, childSessionId, 0, stream).pipe(
          takeWhile((it) => !('revision' in it) || endingOf(it)?.runId !== childRunId),
        );
      }),
    );
  }

  private async endAt(
    beat: Beat,
    { narration }: Thread,
    finished: (outcome: object) => AgUiEvent,
  ): Promise<AgUiEvent[]> {
    if (beat.is === 'completed') return [finished({ type: 'success' })];
    if (beat.is === 'cancelled') return [finished({ type: 'cancelled' })];
    if (beat.is === 'failed') return [{ type: 'RUN_ERROR', code: beat.code, message: beat.detail }];
    if (beat.is !== 'waiting') return [];
    const { run } = (await this.runs.active(addressOf('run', beat.runId))) ?? {};
    // The log is read a little behind its head, and the wait may be over.
    if (askIdOf(run?.suspension) !== beat.askId) return [];
    const interrupts = (narration?.asks ?? []).map(interruptOf);
    return interrupts.length > 0 ? [finished({ type: 'interrupt', interrupts })] : [];
  }
}

/** A conflict means that another device answered first. The stream then reports the outcome. */
function ignoreConflict(error: unknown): void {
  if (!(error instanceof Conflict)) throw error;
}
