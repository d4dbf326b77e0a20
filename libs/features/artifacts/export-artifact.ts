import { pipeline, type Readable } from 'node:stream';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { Forbidden, NotFound, type Credential } from '#libs/contracts';
import { artifactCipher } from '#libs/contracts/seals';
import { Streams } from '#libs/eventing';
import { Grants, checkedId } from '#libs/identity';
import { DeploymentKey } from '#libs/settings';
import { artifacts } from './artifact';
import { ArtifactReader } from './artifact-reader';

/**
 * Streams the bytes of any principal's artifact to an auditor, as an export holds them. An auditor
 * must not gain a credential that way, so an artifact that holds one comes encrypted.
 */
export class ExportArtifact extends Query<Readable> {
  constructor(
    readonly auditor: Credential,
    readonly artifactId: string,
  ) {
    super();
  }
}

@QueryHandler(ExportArtifact)
export class ExportArtifactHandler implements IQueryHandler<ExportArtifact> {
  constructor(
    private readonly streams: Streams,
    private readonly reader: ArtifactReader,
    private readonly grants: Grants,
    private readonly key: DeploymentKey,
  ) {}

  async execute({ auditor, artifactId }: ExportArtifact): Promise<Readable> {
    const { state } = await this.streams.load(artifacts, checkedId(artifactId, 'artifact'));
    if (!state) throw new NotFound('artifact');
    const stored = await this.reader.read(state.view);
    // A failure destroys the last stream of the pipeline too, and so reaches the reader.
    const bytes = state.holdsSecret
      ? pipeline(stored, artifactCipher(this.key, artifactId), () => undefined)
      : stored;
    const watching = this.grants.watch(auditor).subscribe({
      next: ({ revoked }) => {
        if (revoked) bytes.destroy(new Forbidden('The credential was revoked.'));
      },
      error: (error: Error) => bytes.destroy(error),
    });
    return bytes.once('close', () => {
      watching.unsubscribe();
    });
  }
}
