import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Injectable } from '@nestjs/common';
import { Blobs, BlobsUnavailable, type ByteRange } from '#libs/adapters/blobs';
import type { Source } from '#libs/adapters/documents';
import { Conflict, Unavailable, type ArtifactView } from '#libs/contracts';
import type { Attached } from '#libs/engine';
import { Streams } from '#libs/eventing';
import { assertHasScope, checkedId, type Grant } from '#libs/identity';
import { messageOf } from '#libs/platform/logging';
import type { Attachments } from '#libs/sessions';
import { artifactOf, artifacts, attachmentOf } from './artifact';

@Injectable()
export class ArtifactReader implements Attachments {
  constructor(
    private readonly streams: Streams,
    private readonly blobs: Blobs,
  ) {}

  async get(principalId: string, id: string): Promise<ArtifactView> {
    const { state } = await this.streams.load(artifacts, checkedId(id, 'artifact'));
    return artifactOf(principalId, state);
  }

  async holdsSecret({ id }: ArtifactView): Promise<boolean> {
    return (await this.streams.load(artifacts, id)).state?.holdsSecret ?? false;
  }

  async read({ id }: ArtifactView, range?: ByteRange): Promise<Readable> {
    const bytes = await this.blobs.read(id, range).catch(rethrowAsUnavailable);
    if (bytes) return bytes;
    throw new Conflict(
      'artifact_bytes_missing',
      'This node lacks the bytes of the artifact. Restore them from a backup, or give all nodes one store.',
    );
  }

  sourceOf(artifact: ArtifactView): Source {
    return {
      bytes: artifact.bytes,
      read: async (start, end) =>
        buffer(await this.read(artifact, { start, end: end - 1 })).catch((error: unknown) => {
          throw new Unavailable(`The store of artifacts broke off a read: ${messageOf(error)}`);
        }),
    };
  }

  async describe(sender: Grant, ids: readonly string[]): Promise<Attached[]> {
    if (ids.length > 0) assertHasScope(sender, 'artifact.read');
    const { principalId } = sender.credential;
    const found = await Promise.all([...new Set(ids)].map((id) => this.get(principalId, id)));
    return found.map((artifact) => ({ ...attachmentOf(artifact), trust: artifact.trust }));
  }
}

export function rethrowAsUnavailable(error: unknown): never {
  throw error instanceof BlobsUnavailable ? new Unavailable(error.message) : error;
}
