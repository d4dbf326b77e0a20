import { Injectable } from '@nestjs/common';
import { Blobs } from '#libs/adapters/blobs';
import { Forbidden } from '#libs/contracts';
import { Eraser, Leases, Streams, streamOf, type ChainedEvent } from '#libs/eventing';
import type { ArtifactErasure } from '#libs/features/ports';
import type { Grant } from '#libs/identity';
import { sessionDeletedBy } from '#libs/sessions';
import { artifacts, deleteArtifact } from './artifact';
import { rethrowAsUnavailable } from './artifact-reader';
import { SessionArtifacts } from './ports';

/** Erases a session's artifacts with the session, and an artifact's bytes with its stream. */
@Injectable()
export class ArtifactEraser implements ArtifactErasure {
  constructor(
    private readonly streams: Streams,
    private readonly eraser: Eraser,
    private readonly blobs: Blobs,
    private readonly sessionArtifacts: SessionArtifacts,
    private readonly leases: Leases,
  ) {
    eraser.addCleanup((tombstone) => this.cleanUpAfter(tombstone));
  }

  async erase(id: string, causationId: string | null = null): Promise<void> {
    const { actor } = this.leases;
    await this.streams.decide(artifacts, id, { actor, correlationId: null, causationId }, (it) =>
      it ? deleteArtifact(id, actor) : [],
    );
    await this.eraser.finish(streamOf(artifacts, id));
  }

  async assertMayEraseAllOf({ scopes }: Grant, sessionId: string): Promise<void> {
    if (scopes.includes('artifact.write')) return;
    if ((await this.sessionArtifacts.idsOf(sessionId)).length > 0)
      throw new Forbidden('This session has files, so deleting it needs the scope artifact.write.');
  }

  private async cleanUpAfter(tombstone: ChainedEvent): Promise<void> {
    const artifactId = artifacts.events.read(tombstone)?.data.artifactId;
    if (artifactId) await this.blobs.remove(artifactId).catch(rethrowAsUnavailable);
    const sessionId = sessionDeletedBy(tombstone);
    for (const id of sessionId ? await this.sessionArtifacts.idsOf(sessionId) : [])
      await this.erase(id, tombstone.id);
  }
}
