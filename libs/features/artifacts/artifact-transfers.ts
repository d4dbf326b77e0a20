import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { Forbidden } from '#libs/contracts';
import type { ArtifactTransfer, IncomingFile } from '#libs/features/ports';
import { assertHasScope, type Caller, type Grant } from '#libs/identity';
import { ArtifactReader } from './artifact-reader';
import { UploadArtifact } from './commands/upload-artifact';

@Injectable()
export class ArtifactTransfers implements ArtifactTransfer {
  constructor(
    private readonly commands: CommandBus,
    private readonly reader: ArtifactReader,
  ) {}

  async store(caller: Caller, file: IncomingFile): Promise<string> {
    assertHasScope(caller, 'artifact.write');
    return (await this.commands.execute(new UploadArtifact(caller, file))).id;
  }

  async read(reader: Grant, artifactId: string): Promise<Buffer> {
    assertHasScope(reader, 'artifact.read');
    const artifact = await this.reader.get(reader.credential.principalId, artifactId);
    if (await this.reader.holdsSecret(artifact))
      throw new Forbidden('The file holds a credential of a device.');
    return buffer(await this.reader.read(artifact));
  }
}
