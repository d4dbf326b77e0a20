import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { Injectable } from '@nestjs/common';
import { lookup } from 'mime-types';
import { Blobs } from '#libs/adapters/blobs';
import {
  Conflict,
  NotFound,
  TooLarge,
  Unavailable,
  type ArtifactView,
  type Attachment,
  type Origin,
} from '#libs/contracts';
import type { Session } from '#libs/engine';
import { Database, Leases, Streams, type Author } from '#libs/eventing';
import { derivedId, newId } from '#libs/identity';
import { Log } from '#libs/platform/logging';
import { sessions } from '#libs/sessions';
import { Limits } from '#libs/settings';
import {
  artifactOf,
  artifacts,
  attachmentOf,
  deleteArtifact,
  type ArtifactEvent,
  type Metadata,
} from './artifact';
import { ArtifactEraser } from './artifact-eraser';
import { rethrowAsUnavailable } from './artifact-reader';

/** An upload that has not ended after this long counts as abandoned. */
export const MAX_UPLOAD_SECONDS = 60 * 60;

export interface Upload extends Pick<Metadata, 'name' | 'trust' | 'sessionId' | 'holdsSecret'> {
  /** By default, the type is derived from the file's name. */
  readonly mediaType?: string;
  readonly content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  readonly idempotencyKey?: string;
}

export type RunFile = Omit<Upload, 'sessionId'>;
type Measures = Pick<Metadata, 'bytes' | 'sha256'>;

/**
 * Stores the bytes first and the event last, so that no artifact lacks its bytes. A table row
 * tracks the upload until then, so that the bytes can be removed after a crash.
 */
@Injectable()
export class Uploads {
  constructor(
    private readonly database: Database,
    private readonly blobs: Blobs,
    private readonly streams: Streams,
    private readonly eraser: ArtifactEraser,
    private readonly leases: Leases,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {}

  assertFits(bytes: number): void {
    const { artifactBytes } = this.limits;
    if (bytes > artifactBytes)
      throw new TooLarge(`The file is over the limit of ${artifactBytes} bytes.`);
  }

  async store(author: Required<Author>, upload: Upload): Promise<ArtifactView> {
    const { content, name, trust, sessionId, holdsSecret } = upload;
    const mediaType = upload.mediaType ?? (lookup(name) || 'application/octet-stream');
    const { artifactId, stored } = await this.claim(author, upload.idempotencyKey);
    if (stored) return this.repeat(stored, { ...upload, mediaType });
    const file = { artifactId, name, mediaType, ...(await this.receive(artifactId, content)) };
    const source = { trust, origin: author.actor, sessionId, ...(holdsSecret && { holdsSecret }) };
    const { state } = await this.streams.begin(
      artifacts,
      artifactId,
      author,
      (_, { revision }): ArtifactEvent[] =>
        revision > 0 ? [] : [{ type: 'artifact.stored', data: { ...file, ...source } }],
    );
    if (!state) {
      await this.discard(artifactId);
      throw new Unavailable('The upload seemed abandoned, so it was cleared. Try again.');
    }
    if (!(await this.conclude(state.view))) throw new NotFound('session');
    return artifactOf(author.principalId, state);
  }

  async attach(session: Session, actor: Origin, file: RunFile): Promise<Attachment> {
    const { id: sessionId, principalId, run } = session;
    const author = { actor, principalId, correlationId: run?.id ?? null, causationId: null };
    return attachmentOf(await this.store(author, { ...file, sessionId }));
  }

  /** Ends an upload whose node is gone. The tombstone stops that node, should it come back. */
  async clear(id: string): Promise<void> {
    const [upload] = await this.database.query<{ principalId: string }>(
      'select principal_id as "principalId" from throughline.uploads where id = $1',
      [id],
    );
    if (!upload) return;
    const { actor } = this.leases;
    const author = { actor, ...upload, correlationId: null };
    const { state } = await this.streams.decide(artifacts, id, author, (_, { revision }) =>
      revision > 0 ? [] : deleteArtifact(id, actor),
    );
    await (state ? this.conclude(state.view) : this.discard(id));
  }

  /**
   * Finds the id under which to store an upload, or the artifact that an earlier attempt stored. An
   * attempt that is still running is ended, because its sender has given up on it. Its id is never
   * reused: one key maps to a series of ids, so two attempts never write to the same blob.
   */
  private async claim(
    { actor, principalId }: Required<Author>,
    key: string | undefined,
  ): Promise<{ artifactId: string; stored?: ArtifactView }> {
    for (let spent = 0; ;) {
      const artifactId = key === undefined ? newId() : derivedId('artifact', actor.id, key, spent);
      const inserted = await this.database.query(
        `insert into throughline.uploads (id, principal_id, node_id) values ($1, $2, $3)
         on conflict (id) do nothing returning id`,
        [artifactId, principalId, this.leases.nodeId],
      );
      if (key === undefined) return { artifactId };
      if (inserted.length === 0) {
        await this.clear(artifactId);
        continue;
      }
      const { state, last } = await this.streams.load(artifacts, artifactId);
      if (!last) return { artifactId };
      await this.deleteRow(artifactId);
      if (state) return { artifactId, stored: state.view };
      spent += 1;
    }
  }

  private async repeat(stored: ArtifactView, upload: Upload): Promise<ArtifactView> {
    const { sha256 } = await this.measure(upload.content, (chunks) =>
      finished(Readable.from(chunks).resume()),
    );
    const fields = ['name', 'mediaType', 'trust', 'sessionId'] as const;
    if (sha256 === stored.sha256 && fields.every((it) => upload[it] === stored[it])) return stored;
    throw new Conflict('idempotency_key_reused', 'This key was used for another file.');
  }

  private async receive(id: string, content: Upload['content']): Promise<Measures> {
    try {
      return await this.measure(content, (chunks) => this.blobs.put(id, chunks));
    } catch (error) {
      await this.discard(id).catch(this.log.failure('could not remove a broken upload'));
      return rethrowAsUnavailable(error);
    }
  }

  private async measure(
    content: Upload['content'],
    consume: (chunks: AsyncIterable<Uint8Array>) => Promise<unknown>,
  ): Promise<Measures> {
    const hash = createHash('sha256');
    let bytes = 0;
    const measured = async function* (this: Uploads): AsyncIterable<Uint8Array> {
      for await (const chunk of content) {
        this.assertFits((bytes += chunk.length));
        hash.update(chunk);
        yield chunk;
      }
    };
    await consume(measured.call(this));
    return { bytes, sha256: hash.digest('hex') };
  }

  /** Returns false if the session was deleted during the upload. That erasure may have missed the artifact. */
  private async conclude({ id, sessionId }: ArtifactView): Promise<boolean> {
    const isOrphan = sessionId !== null && !(await this.streams.load(sessions, sessionId)).state;
    if (isOrphan) await this.eraser.erase(id);
    await this.deleteRow(id);
    return !isOrphan;
  }

  private async discard(id: string): Promise<void> {
    await this.blobs.remove(id);
    await this.deleteRow(id);
  }

  private async deleteRow(id: string): Promise<void> {
    await this.database.query('delete from throughline.uploads where id = $1', [id]);
  }
}
