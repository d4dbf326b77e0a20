import { Module } from '@nestjs/common';
import { handlersIn } from '#libs/eventing';
import { IdentityModule } from '#libs/identity';
import { SessionsModule } from '#libs/sessions';
import { ArtifactCopier } from './artifact-copier';
import { ArtifactEraser } from './artifact-eraser';
import { ArtifactReader } from './artifact-reader';
import { ArtifactTransfers } from './artifact-transfers';
import { ArtifactContents } from './contents';
import * as handlers from './handlers';
import { OutputArtifacts } from './output-artifacts';
import { ArtifactPromptFiles } from './prompt-files';
import { ArtifactTools } from './tools';
import { Uploads } from './uploads';

export { artifacts, viewOfArtifact } from './artifact';
export * from './handlers';
export * from './ports';
export { MAX_UPLOAD_SECONDS } from './uploads';
export {
  ArtifactCopier,
  ArtifactEraser,
  ArtifactPromptFiles,
  ArtifactReader,
  ArtifactTransfers,
  OutputArtifacts,
};

@Module({
  imports: [IdentityModule, SessionsModule],
  providers: [
    ArtifactCopier,
    ArtifactContents,
    ArtifactEraser,
    ArtifactPromptFiles,
    ArtifactReader,
    ArtifactTools,
    ArtifactTransfers,
    OutputArtifacts,
    Uploads,
    ...handlersIn(handlers),
  ],
  exports: [
    ArtifactCopier,
    ArtifactEraser,
    ArtifactPromptFiles,
    ArtifactReader,
    ArtifactTransfers,
    OutputArtifacts,
  ],
})
export class ArtifactsModule {}
