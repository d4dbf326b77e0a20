import { Injectable } from '@nestjs/common';
import { unreadable } from '#libs/adapters/documents';
import type { FileContents, Files } from '#libs/adapters/model';
import { NotFound, Refusal } from '#libs/contracts';
import type { Session } from '#libs/engine';
import type { PromptFiles } from '#libs/sessions';
import { attachmentOf } from './artifact';
import { ArtifactReader } from './artifact-reader';
import { ArtifactContents } from './contents';
import { Uploads } from './uploads';

@Injectable()
export class ArtifactPromptFiles implements PromptFiles {
  constructor(
    private readonly reader: ArtifactReader,
    private readonly contents: ArtifactContents,
    private readonly uploads: Uploads,
  ) {}

  of({ id: sessionId, principalId, agent, run }: Session): Files {
    const author = {
      actor: { kind: 'agent', id: agent.name },
      principalId,
      correlationId: run?.id ?? null,
      causationId: null,
    };
    return {
      read: (id) => this.read(principalId, id),
      keep: (name, text, trust) =>
        this.uploads
          .store(author, { name, trust, sessionId, content: [Buffer.from(text)] })
          .then(attachmentOf, (error: unknown) => {
            if (error instanceof Refusal) return undefined;
            throw error;
          }),
    };
  }

  private async read(principalId: string, id: string): Promise<FileContents> {
    try {
      const artifact = await this.reader.get(principalId, id);
      const contents = await this.contents.read(artifact);
      return contents.kind === 'unreadable' ? contents : { ...contents, trust: artifact.trust };
    } catch (error) {
      if (error instanceof NotFound) return unreadable('The file has been deleted.');
      throw error;
    }
  }
}
