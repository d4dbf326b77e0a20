import { Command, CommandBus, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Invalid, type NoteView } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import {
  assertActive,
  assertHasScope,
  derivedId,
  loadDevice,
  newId,
  type Caller,
} from '#libs/identity';
import { pause } from '#libs/platform/concurrency';
import { AddNote, OpenSession, Watchers, type NoteRequest } from '#libs/sessions';
import { PushProgress } from '../ports';

const PUSH_WAIT_MS = 5000;
const POLL_MS = 100;

export class SendNote extends Command<NoteView> {
  constructor(
    readonly caller: Caller,
    readonly note: Omit<NoteRequest, 'notifies' | 'causationId'> &
      Partial<Record<'sessionId' | 'deviceId' | 'causationId', string>>,
    readonly idempotencyKey: string | undefined,
  ) {
    super();
  }
}

@CommandHandler(SendNote)
export class SendNoteHandler implements ICommandHandler<SendNote> {
  constructor(
    private readonly commands: CommandBus,
    private readonly streams: Streams,
    private readonly watchers: Watchers,
    private readonly pushes: PushProgress,
  ) {}

  async execute(command: SendNote): Promise<NoteView> {
    const { caller, note, idempotencyKey: key } = command;
    const { content, trust, via, deviceId = null } = note;
    if (note.sessionId !== undefined && deviceId !== null)
      throw new Invalid('Give sessionId or deviceId, and not both.');
    const causationId =
      note.causationId ??
      (key === undefined ? caller.requestId : derivedId('cause', caller.credential.id, key));
    const notifies = note.sessionId === undefined ? { deviceId } : undefined;
    const sessionId = note.sessionId ?? (await this.sessionFor(command));
    const id = await this.commands.execute(
      new AddNote(caller, sessionId, { content, trust, via, notifies, causationId }, key),
    );

    const isTaken = notifies
      ? (await this.watchers.isWatched(deviceId ?? caller.credential.principalId)) ||
        (await this.isPushed(id, sessionId))
      : await this.watchers.isWatched(sessionId);
    return { id, sessionId, status: isTaken ? 'delivered' : 'stored', causationId };
  }

  /** A notification holds no text, so the note is stored in a session, which it links to and is erased with. */
  private async sessionFor({ caller, note, idempotencyKey: key }: SendNote): Promise<string> {
    const { deviceId, via } = note;
    assertHasScope(caller, 'session.write');
    if (deviceId !== undefined) {
      const device = await loadDevice(this.streams, caller.credential.principalId, deviceId);
      assertActive(device, 'get a note');
      if (device.sharedSince !== undefined)
        throw new Invalid('A shared device gets notes only in its own sessions. Give a sessionId.');
    }
    const sessionId = key === undefined ? newId() : derivedId('note', caller.credential.id, key);
    await this.commands.execute(new OpenSession(caller, { via }, { sessionId }));
    return sessionId;
  }

  /** Waits for the first attempt to each recipient, but not for retries. */
  private async isPushed(noticeId: string, sessionId: string): Promise<boolean> {
    for (const giveUpAt = Date.now() + PUSH_WAIT_MS; ;) {
      const { isDelivered, isUntried } = await this.pushes.of(noticeId, sessionId);
      if (isDelivered || !isUntried || Date.now() > giveUpAt) return isDelivered;
      await pause(POLL_MS);
    }
  }
}
