import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { isEmpty } from '#libs/adapters/channels';
import { Forbidden, NotFound, safeFileName } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { assertHasScope, authorOf } from '#libs/identity';
import {
  CancelRun,
  ForkSession,
  SubmitMessage,
  Transcripts,
  addressOf,
  sessions,
} from '#libs/sessions';
import { Bindings, familyIdOf, type BoundSession } from './bindings';
import { chats, type Chat } from './chat';
import { answer, say, type Plan } from './chat-decisions';
import type { Content, IntentOf } from './events';
import { asOneMessage, lastRequestIn, type Said } from './last-request';
import { callerOf, commandIn, type PairedMessage } from './message';
import { MessageIntake } from './message-intake';
import { assertFits } from './message-text';
import { BUSY } from './reply-texts';
import { Submitter } from './submitter';

const NOT_EDITABLE =
  'I take an edit only of your last request, and never of a command or an answer. Send it as a new message.';

/** Retries or edits the last request in a fork of its session, and binds the chat to that fork. */
@Injectable()
export class Resender {
  constructor(
    private readonly commands: CommandBus,
    private readonly streams: Streams,
    private readonly transcripts: Transcripts,
    private readonly bindings: Bindings,
    private readonly intake: MessageIntake,
    private readonly submitter: Submitter,
  ) {}

  /** A button names its run, so that a second tap or a late one retries nothing else. */
  async planRetry(received: PairedMessage, chat: Chat, argument: string): Promise<Plan> {
    const runId = /^run_\w+$/.test(argument) ? argument : undefined;
    if (argument !== '' && !runId)
      return answer('Write /retry alone, or /edit and the text that you mean instead.');
    const source = await this.sourceOfRetry(received, chat, runId);
    const request = await this.requestIn(source);
    if (!request[0] || request[0].runId !== (runId ?? request[0].runId))
      return answer(runId ? 'The conversation has gone on since.' : 'There is nothing to retry.');
    if (source?.follow) return answer(BUSY);
    assertMayResend(received, request);
    return { intent: { kind: 'resend', runId: request[0].runId, replacedMessageId: null } };
  }

  async planEdit(received: PairedMessage, chat: Chat): Promise<Plan> {
    const { editOf, place } = received;
    const edit = editIn(received);
    if (!editOf && isEmpty({ ...edit, quotes: [] }))
      return answer('Write /edit and the text that replaces your last message.');
    assertFits(edit);
    const current = await this.bindings.currentOf(received, chat);
    const request = await this.requestIn(current);
    const replaced = editOf ? request.find((it) => it.correlationId === editOf) : request.at(-1);
    if (!editOf && !replaced) return answer('There is nothing to edit.');
    // In a room, people mend their old messages for each other.
    if (!current || !replaced || commandIn(edit.text) || isEmpty(edit))
      return place.kind === 'direct' || !editOf ? answer(NOT_EDITABLE) : {};
    if (editOf && (await this.isUnchanged(edit, replaced, current.id))) return {};
    assertMayResend(received, request);
    if (current.follow) assertHasScope(received.grant, 'run.cancel');
    const { runId, messageId: replacedMessageId } = replaced;
    return { intent: { kind: 'resend', runId, replacedMessageId } };
  }

  async perform(received: PairedMessage, intent: IntentOf<'resend'>): Promise<Content[]> {
    const { runId, replacedMessageId } = intent;
    const caller = callerOf(received);
    const request = await lastRequestIn(await this.transcripts.eventsOfRun(runId));
    assertMayResend(received, request);
    const edit = editIn(received);
    const kept = request.flatMap((it) =>
      it.messageId === replacedMessageId && replacesFiles(edit, it) ? [] : (it.attachments ?? []),
    );
    await this.commands.execute(new CancelRun(caller, runId));
    const ids = kept.map(({ id }) => id);
    const { forkId, attachments: copies } = await this.fork(received, runId, ids);
    const earlier = await this.submitter.runThatTook(received, forkId);
    if (earlier) return [{ kind: 'run', runId: earlier, fromRevision: 0 }];

    const replaced = request.find(({ messageId }) => messageId === replacedMessageId);
    const files = replaced && replacesFiles(edit, replaced) ? edit.files : [];
    const { attachments, problems } = await this.intake.filesOf({ ...edit, files }, forkId);
    const wording = await this.intake.wordingOf(edit, forkId, problems);
    const message = {
      ...asOneMessage(request.map((it) => (it === replaced ? wording : it))),
      attachments: [...copies, ...attachments],
    };
    // A message that keeps its first key can be edited once more.
    const requestId = (request.length === 1 ? received.editOf : undefined) ?? received.key;
    const accepted = await this.commands.execute(
      new SubmitMessage({ ...caller, requestId }, forkId, message, received.key),
    );
    return [...problems.map(say), { kind: 'run', runId: accepted.runId, fromRevision: 0 }];
  }

  private async fork(
    received: PairedMessage,
    runId: string,
    attachments: string[],
  ): Promise<{ forkId: string; attachments: string[] }> {
    const caller = callerOf(received);
    const { sessionId, revision } = addressOf('run', runId);
    const { session } = await this.bindings.read(sessionId);
    if (!session) throw new NotFound('session');
    const mode = caller.scopes.includes('approval.resolve') ? session.mode : undefined;
    const request = { revision: revision - 1, mode, attachments };
    const fork = await this.commands.execute(
      new ForkSession(caller, sessionId, request, received.key),
    );
    const bound = await this.bindings.bind(received, fork.forkId, session.agent.name);
    await this.streams.decide(chats, received.to.chatId, authorOf(caller), (chat) =>
      chat?.binding?.sessionId === fork.forkId ? [] : [bound],
    );
    return fork;
  }

  private async sourceOfRetry(
    received: PairedMessage,
    chat: Chat,
    runId: string | undefined,
  ): Promise<BoundSession | undefined> {
    const current = await this.bindings.currentOf(received, chat);
    if (!runId) return (await this.bindings.otherOf(received, chat)) ?? current;
    const { sessionId } = addressOf('run', runId);
    if (sessionId === current?.id) return current;
    const { isPrivate, pairingId } = received.to;
    const sent = chat.sentMessages.findLast((it) => it.sessionId === sessionId);
    const other =
      isPrivate && sent?.pairingId === pairingId && (await this.bindings.read(sessionId));
    return other && familyIdOf(other) !== familyIdOf(current) ? other : undefined;
  }

  private requestIn(source: BoundSession | undefined): Promise<Said[]> {
    return lastRequestIn(source?.session ? this.streams.read(sessions, source.id) : []);
  }

  private async isUnchanged(edit: PairedMessage, said: Said, sessionId: string): Promise<boolean> {
    const { content } = await this.intake.wordingOf(edit, sessionId);
    const names = said.attachments?.map(({ name }) => name) ?? [];
    const hasNewFile = edit.files?.some(({ name }) => !names.includes(safeFileName(name)));
    return content === said.content && !hasNewFile;
  }
}

function editIn(received: PairedMessage): PairedMessage {
  if (received.command?.name !== 'edit') return received;
  return { ...received, text: received.text.replace(/^\s*\/edit\s*/i, ''), quotes: [] };
}

/** The edit of an album's caption comes with only one of its files. */
function replacesFiles({ files = [] }: PairedMessage, { attachments = [] }: Said): boolean {
  return files.length > 0 && files.length >= attachments.length;
}

/** Somebody else's words would otherwise run with the scopes of whoever sends them again. */
function assertMayResend({ grant, to }: PairedMessage, request: readonly Said[]): void {
  assertHasScope(grant, 'run.write');
  assertHasScope(grant, 'session.write');
  if (request.some(({ attachments }) => attachments)) assertHasScope(grant, 'artifact.read');
  if (!to.isPrivate && request.some(({ origin }) => origin.id !== to.pairingId))
    throw new Forbidden('Here you can retry or edit only a request that is all your own.');
}
