import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import { Eraser } from '#libs/eventing';
import { authorOf, checkedId, originOf, type Caller } from '#libs/identity';
import { artifactOf, artifacts, deleteArtifact } from '../artifact';

/** When this returns, the bytes and the metadata are gone. */
export class DeleteArtifact extends Command<void> {
  constructor(
    readonly caller: Caller,
    readonly artifactId: string,
  ) {
    super();
  }
}

@CommandHandler(DeleteArtifact)
export class DeleteArtifactHandler implements ICommandHandler<DeleteArtifact> {
  constructor(private readonly eraser: Eraser) {}

  async execute({ caller, artifactId }: DeleteArtifact): Promise<void> {
    const { credential } = caller;
    const id = checkedId(artifactId, 'artifact');
    await this.eraser.erase(artifacts, id, authorOf(caller), (artifact) =>
      deleteArtifact(artifactOf(credential.principalId, artifact).id, originOf(credential)),
    );
  }
}
