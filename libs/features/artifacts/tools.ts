import { Injectable } from '@nestjs/common';
import { sourceOf } from '#libs/adapters/documents';
import { Invalid, NotFound, trustOfAll, type ArtifactView, type CallResult } from '#libs/contracts';
import { declareTool, isShared, success, trustOfWorkIn, type Session } from '#libs/engine';
import { BuiltIns, Transcripts, authorIn } from '#libs/sessions';
import { attachmentOf } from './artifact';
import { ArtifactReader } from './artifact-reader';
import { ArtifactContents } from './contents';
import { Uploads } from './uploads';

const PART_BYTES = 16 * 1024;

const READ = declareTool({
  name: 'artifact.read',
  description: `Read an artifact, such as an attachment or a large output. Text comes in parts of about ${PART_BYTES} bytes, the text of PDF and Word files is extracted, and an image is shown.`,
  arguments: {
    required: { id: { type: 'string' } },
    optional: {
      offset: {
        type: 'integer',
        minimum: 0,
        description: 'The nextOffset of the part before.',
      },
    },
  },
  effect: 'read',
  requiredScopes: ['artifact.read'],
  idempotent: true,
});

const CREATE = declareTool({
  name: 'artifact.create',
  description: 'Save text as a file, which the user gets with your reply.',
  arguments: {
    required: {
      name: { type: 'string', minLength: 1, maxLength: 255 },
      text: { type: 'string' },
    },
  },
  effect: 'write',
  requiredScopes: ['artifact.write'],
});

const SEND = declareTool({
  name: 'artifact.send',
  description: 'Give the user an existing artifact with your reply, such as a file from a device.',
  arguments: { required: { id: { type: 'string' } } },
  effect: 'read',
  requiredScopes: ['artifact.read'],
  idempotent: true,
});

@Injectable()
export class ArtifactTools {
  constructor(
    private readonly reader: ArtifactReader,
    private readonly contents: ArtifactContents,
    private readonly transcripts: Transcripts,
    uploads: Uploads,
    builtIns: BuiltIns,
  ) {
    builtIns.add(READ, ({ session, arguments: { id, offset = 0 } }) =>
      this.read(session, id, offset),
    );

    // Whoever may read the run may read the files of its calls, so these must hold no secret.
    builtIns.add(SEND, async ({ session, arguments: { id } }) => {
      const artifact = await this.find(session, id);
      if (await reader.holdsSecret(artifact))
        throw new Invalid('The file holds a credential of a device, so it cannot be sent.');
      const file = attachmentOf(artifact);
      return { ...success(file, trustOfAll([artifact.trust])), files: [file] };
    });

    builtIns.add(CREATE, async (call) => {
      const artifact = await uploads.store(authorIn(call), {
        name: call.arguments.name,
        trust: trustOfWorkIn(call.session),
        sessionId: call.session.id,
        content: [Buffer.from(call.arguments.text)],
      });
      return success(attachmentOf(artifact));
    });
  }

  private async read(session: Session, id: string, offset: number): Promise<CallResult> {
    const artifact = await this.find(session, id);
    const [file, trust] = [attachmentOf(artifact), trustOfAll([artifact.trust])];
    const contents = await this.contents.read(artifact);
    if (contents.kind === 'unreadable') throw new Invalid(contents.reason);
    if (contents.kind === 'image') return { ...success(file, trust), files: [file] };

    // An offset counts bytes: of the file itself, or else of the extracted text in UTF-8.
    const { extractedFrom } = contents;
    const source = extractedFrom
      ? sourceOf(Buffer.from(contents.text))
      : this.reader.sourceOf(artifact);
    const { text, warning, nextOffset } = await this.contents.readPart(source, offset, PART_BYTES);
    const marks = { ...(extractedFrom && { extractedFrom }), ...(warning && { warning }) };
    return success({ ...file, ...marks, text, nextOffset }, trust);
  }

  private async find(session: Session, id: string): Promise<ArtifactView> {
    const artifact = await this.reader.get(session.principalId, id);
    if (isShared(session) && !(await this.isPartOf(session.id, artifact)))
      throw new NotFound('artifact');
    return artifact;
  }

  private async isPartOf(sessionId: string, artifact: ArtifactView): Promise<boolean> {
    if (artifact.sessionId === sessionId) return true;
    for await (const { type, data } of this.transcripts.read(sessionId))
      if (type === 'message.added' && data.attachments?.some(({ id }) => id === artifact.id))
        return true;
    return false;
  }
}
