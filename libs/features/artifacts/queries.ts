import type { Readable } from 'node:stream';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { ByteRange } from '#libs/adapters/blobs';
import {
  Forbidden,
  NotFound,
  type ArtifactView,
  type Credential,
  type RunView,
} from '#libs/contracts';
import { Grants } from '#libs/identity';
import { ArtifactReader } from './artifact-reader';

export class GetArtifact extends Query<ArtifactView> {
  constructor(
    readonly principalId: string,
    readonly artifactId: string,
  ) {
    super();
  }
}

@QueryHandler(GetArtifact)
export class GetArtifactHandler implements IQueryHandler<GetArtifact> {
  constructor(private readonly reader: ArtifactReader) {}

  execute({ principalId, artifactId }: GetArtifact): Promise<ArtifactView> {
    return this.reader.get(principalId, artifactId);
  }
}

/** Streams an artifact's bytes, and ends the stream if the reader loses the right to read them. */
export class ReadArtifact extends Query<Readable> {
  constructor(
    readonly reader: Credential,
    readonly artifact: ArtifactView,
    readonly range: ByteRange | undefined,
  ) {
    super();
  }
}

@QueryHandler(ReadArtifact)
export class ReadArtifactHandler implements IQueryHandler<ReadArtifact> {
  constructor(
    private readonly reader: ArtifactReader,
    private readonly grants: Grants,
  ) {}

  async execute({ reader, artifact, range }: ReadArtifact): Promise<Readable> {
    const bytes = await this.reader.read(artifact, range);
    const watching = this.grants.watch(reader).subscribe({
      next: ({ scopes }) => {
        if (!scopes.includes('artifact.read'))
          bytes.destroy(new Forbidden('The scope artifact.read was withdrawn.'));
      },
      error: (error: Error) => bytes.destroy(error),
    });
    return bytes.once('close', () => {
      watching.unsubscribe();
    });
  }
}

interface CallFile {
  readonly artifact: ArtifactView;
  readonly read: (range: ByteRange | undefined) => Promise<Readable>;
}

/** A call's files are part of its output, so whoever may read the run may read them. */
export class ReadCallFile extends Query<CallFile> {
  constructor(
    readonly principalId: string,
    readonly run: RunView,
    readonly artifactId: string,
  ) {
    super();
  }
}

@QueryHandler(ReadCallFile)
export class ReadCallFileHandler implements IQueryHandler<ReadCallFile> {
  constructor(private readonly reader: ArtifactReader) {}

  async execute({ principalId, run, artifactId }: ReadCallFile): Promise<CallFile> {
    if (!run.calls.some(({ files }) => files?.some(({ id }) => id === artifactId)))
      throw new NotFound('file');
    const artifact = await this.reader.get(principalId, artifactId);
    return { artifact, read: (range) => this.reader.read(artifact, range) };
  }
}
