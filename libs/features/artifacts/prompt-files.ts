import { Injectable } from '@nestjs/common';
import { unreadable } from '#libs/adapters/documents';
import type { FileContents, Files } from '#libs/adapters/model';
import { NotFound, Refusal } from '#libs/contracts';
import type { Session } from '#libs/engine';
import type { PromptFiles } from '#libs/sessions';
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

  of(session: Session): Files {
    const agent = { kind: 'agent', id: session.agent.name };
    return {
      read: (id) => this.read(session.principalId, id),
      keep: (name, text, trust) =>
        this.uploads
          .attach(session, agent, { name, trust, content: [Buffer.from(text)] })
          .catch((error: unknown) => {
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
