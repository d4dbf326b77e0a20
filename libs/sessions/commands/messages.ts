import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Note, RunAccepted, Trust, Via, WhenBusy } from '#libs/contracts';
import {
  addNote,
  earlierSubmission,
  idempotencyOf,
  submitMessage,
  type Session,
} from '#libs/engine';
import { Streams } from '#libs/eventing';
import { authorOf, checkedId, newId, originOf, type Caller } from '#libs/identity';
import { newRunNonce } from '../addresses';
import { Attachments } from '../ports';
import { Runs } from '../runs';
import { sessionOf, sessions } from '../session';

export class SubmitMessage extends Command<RunAccepted> {
  constructor(
    readonly caller: Caller,
    readonly sessionId: string,
    readonly message: {
      readonly content: string;
      readonly trust?: Trust;
      readonly attachments?: readonly string[];
      readonly timeZone?: string;
      readonly whenBusy?: WhenBusy;
    },
    readonly idempotencyKey: string | undefined,
  ) {
    super();
  }
}

@CommandHandler(SubmitMessage)
export class SubmitMessageHandler implements ICommandHandler<SubmitMessage> {
  constructor(
    private readonly runs: Runs,
    private readonly attachments: Attachments,
  ) {}

  async execute(command: SubmitMessage): Promise<RunAccepted> {
    const { caller, sessionId, message, idempotencyKey } = command;
    const { credential: submitter, scopes, traceparent } = caller;
    const { content, trust = 'USER', attachments = [], timeZone, whenBusy } = message;
    const idempotency = idempotencyOf(submitter, idempotencyKey, [content, trust, ...attachments]);
    const ids = { messageId: newId(), nonce: newRunNonce(), idempotency, traceparent };
    const submission = { content, trust, submitter, scopes, timeZone, whenBusy, ...ids };

    const id = checkedId(sessionId, 'session');
    const owned = (state?: Session): Session => sessionOf(submitter.principalId, state);
    const { state } = await this.runs.decideIn(id, authorOf(caller), {
      gather: (current) =>
        earlierSubmission(owned(current), idempotency)
          ? []
          : this.attachments.describe(caller, attachments),
      decide: (current, attached, { revision }) =>
        submitMessage(owned(current), { attached, revision, ...submission }),
    });

    const session = owned(state);
    const runId = earlierSubmission(session, idempotency)?.madeId ?? session.run?.id;
    if (runId === undefined) throw new Error('A submission has left no run.');
    return { runId };
  }
}

export interface NoteRequest extends Pick<Note, 'content' | 'notifies'> {
  readonly trust?: Trust;
  readonly via?: Via;
  readonly causationId: string;
}

/** Returns the id of the note's message. */
export class AddNote extends Command<string> {
  constructor(
    readonly caller: Caller,
    readonly sessionId: string,
    readonly note: NoteRequest,
    readonly idempotencyKey: string | undefined,
  ) {
    super();
  }
}

@CommandHandler(AddNote)
export class AddNoteHandler implements ICommandHandler<AddNote> {
  constructor(private readonly streams: Streams) {}

  async execute({ caller, sessionId, note: request, idempotencyKey }: AddNote): Promise<string> {
    const { credential } = caller;
    const { content, trust = 'USER', via, notifies, causationId } = request;
    const extras = { via, notifies, causationId };
    const idempotency = idempotencyOf(credential, idempotencyKey, [content, trust, extras]);
    const origin = { ...originOf(credential), via };
    const message = { messageId: newId(), role: 'user' as const, content, trust, origin };
    const note: Note = { runId: null, ...message, idempotency, notifies };

    const id = checkedId(sessionId, 'session');
    const owned = (state?: Session): Session => sessionOf(credential.principalId, state);
    const author = { ...authorOf(caller), causationId };
    const { state } = await this.streams.decide(sessions, id, author, (current) =>
      addNote(owned(current), note),
    );
    return earlierSubmission(owned(state), idempotency)?.madeId ?? note.messageId;
  }
}
