import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Invalid, NotFound, type ArtifactView, type Trust } from '#libs/contracts';
import { Streams } from '#libs/eventing';
import { Grants, assertHasScope, authorOf, checkedId, type Caller } from '#libs/identity';
import { Runs, sessionOf, sessions } from '#libs/sessions';
import { Uploads, type Upload } from '../uploads';

interface Request extends Omit<Upload, 'trust' | 'sessionId'> {
  /** The sender has announced this size. */
  readonly bytes?: number;
  readonly trust?: Trust;
  readonly sessionId?: string;
  /** The call that the sender is running. The artifact then belongs to that call's session. */
  readonly callId?: string;
}

export class UploadArtifact extends Command<ArtifactView> {
  constructor(
    readonly caller: Caller,
    readonly request: Request,
  ) {
    super();
  }
}

@CommandHandler(UploadArtifact)
export class UploadArtifactHandler implements ICommandHandler<UploadArtifact> {
  constructor(
    private readonly uploads: Uploads,
    private readonly streams: Streams,
    private readonly runs: Runs,
    private readonly grants: Grants,
  ) {}

  async execute(command: UploadArtifact): Promise<ArtifactView> {
    const { caller, request } = command;
    const { bytes = 0, trust = 'EXTERNAL_UNTRUSTED' } = request;
    this.uploads.assertFits(bytes);
    // Only a caller who can write as the user may mark a file as trusted. A tool never may.
    if (trust === 'USER') assertHasScope(caller, 'run.write');
    if (trust === 'USER' && request.callId !== undefined)
      throw new Invalid("trust cannot be USER for a call's upload.");
    const sessionId = await this.sessionFor(command);
    const content = this.whileAllowed(command);
    return this.uploads.store(authorOf(caller), { ...request, trust, sessionId, content });
  }

  private async sessionFor({ caller, request }: UploadArtifact): Promise<string | null> {
    const { credential } = caller;
    const { sessionId, callId } = request;
    if (callId !== undefined) {
      if (sessionId !== undefined) throw new Invalid('Give sessionId or callId, not both.');
      const session = await this.runs.sessionAwaiting(credential, callId);
      if (!session) throw new NotFound('open call');
      return session.id;
    }
    if (sessionId === undefined) return null;
    const { state } = await this.streams.load(sessions, checkedId(sessionId, 'session'));
    return sessionOf(credential.principalId, state).id;
  }

  private async *whileAllowed({ caller, request }: UploadArtifact): AsyncIterable<Uint8Array> {
    yield* request.content;
    await this.grants.assertStillHolds(caller.credential, 'artifact.write');
  }
}

/** Removes the row and the bytes that an abandoned upload has left behind. */
export class ClearUpload extends Command<void> {
  constructor(readonly id: string) {
    super();
  }
}

@CommandHandler(ClearUpload)
export class ClearUploadHandler implements ICommandHandler<ClearUpload> {
  constructor(private readonly uploads: Uploads) {}

  execute({ id }: ClearUpload): Promise<void> {
    return this.uploads.clear(id);
  }
}
