import { Injectable } from '@nestjs/common';
import { Blobs } from '#libs/adapters/blobs';
import { Streams, type Author } from '#libs/eventing';
import type { ArtifactCopies } from '#libs/sessions';
import { artifacts } from './artifact';
import { rethrowAsUnavailable } from './artifact-reader';
import { SessionArtifacts } from './ports';
import { Uploads } from './uploads';

@Injectable()
export class ArtifactCopier implements ArtifactCopies {
  constructor(
    private readonly streams: Streams,
    private readonly blobs: Blobs,
    private readonly uploads: Uploads,
    private readonly sessionArtifacts: SessionArtifacts,
  ) {}

  /** An artifact that is gone, or whose bytes are lost, is as missing in the fork as in its parent. */
  async copy(
    author: Required<Author>,
    { from, to }: { from: string; to: string },
    isWanted: (id: string) => boolean,
  ): Promise<Map<string, string>> {
    const copies = new Map<string, string>();
    for (const id of (await this.sessionArtifacts.idsOf(from)).filter(isWanted)) {
      const { state } = await this.streams.load(artifacts, id);
      const content = state && (await this.blobs.read(id).catch(rethrowAsUnavailable));
      if (!content) continue;
      const { name, mediaType, trust } = state.view;
      const holdsSecret = state.holdsSecret || undefined;
      const upload = {
        name,
        mediaType,
        trust,
        holdsSecret,
        content,
        idempotencyKey: `${to} ${id}`,
      };
      const copy = await this.uploads
        .store(author, { sessionId: to, ...upload })
        .finally(() => content.destroy());
      copies.set(id, copy.id);
    }
    return copies;
  }
}
