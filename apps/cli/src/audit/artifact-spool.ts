import { createReadStream } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { ApiError, Unreachable, isTransient, type Client } from '#libs/client';
import {
  BytesCheck,
  PIECE_BYTES,
  describeArtifact,
  lineOfPiece,
  type ArtifactList,
  type KeyedHasher,
  type ListedArtifact,
} from '#libs/contracts/seals';
import { abortScope, backoff, pause } from '#libs/platform/concurrency';
import { messageOf } from '#libs/platform/logging';
import { BRIEF_MS, PhaseBars } from '../progress';

const MAX_FAILURES = 12;

/** Collects the bytes of an export's artifacts in a temporary folder, and checks them against the log. */
export class ArtifactSpool {
  private readonly fetched = new Set<string>();

  constructor(
    private readonly client: Client,
    private readonly list: ArtifactList,
    private readonly folder: string,
    private readonly signal: AbortSignal,
    private readonly key?: KeyedHasher,
  ) {}

  /** Downloads the artifacts that are new in the list. It returns false if any of them has a flaw. */
  async catchUp(): Promise<boolean> {
    const due = this.list.sound().filter(({ id }) => !this.fetched.has(id));
    const bars = new PhaseBars('artifacts', BRIEF_MS);
    let areSound = true;
    try {
      for (const [n, artifact] of due.entries()) {
        const flaw = await this.downloadPatiently(artifact);
        this.fetched.add(artifact.id);
        this.list.fault(artifact.id, flaw);
        areSound &&= flaw === undefined;
        bars.show('exporting', n + 1, due.length);
      }
    } finally {
      bars.stop();
    }
    return areSound;
  }

  /** Each file is removed once it has been read, so that the disk never holds all of them twice. */
  async *text(): AsyncIterable<string> {
    for (const { id: artifact } of this.list.sound()) {
      const file = path.join(this.folder, artifact);
      const chunks: AsyncIterable<Buffer> = createReadStream(file, { highWaterMark: PIECE_BYTES });
      let offset = 0;
      for await (const bytes of chunks) {
        yield lineOfPiece({ artifact, offset, bytes });
        offset += bytes.length;
      }
      if (offset === 0) yield lineOfPiece({ artifact, offset, bytes: Buffer.alloc(0) });
      await rm(file);
    }
  }

  private async downloadPatiently(artifact: ListedArtifact): Promise<string | undefined> {
    for (let failures = 0; ; failures += 1) {
      try {
        return await this.download(artifact);
      } catch (error) {
        this.signal.throwIfAborted();
        if (error instanceof ApiError && [404, 409].includes(error.status))
          return "is missing from the server's store";
        if (!isTransient(error) || failures === MAX_FAILURES)
          throw new Error(
            `Cannot export the artifact ${describeArtifact(artifact)}: ${messageOf(error)}`,
            { cause: error },
          );
        const askedMs = error instanceof ApiError ? error.retryAfterSeconds * 1000 : 0;
        await pause(Math.max(askedMs, backoff(failures, 100, 3000)), this.signal);
      }
    }
  }

  private async download(artifact: ListedArtifact): Promise<string | undefined> {
    const { id } = artifact;
    const check = new BytesCheck(artifact, this.key);
    await writeFile(path.join(this.folder, id), this.chunksOf(check), { mode: 0o600 });
    return check.finish();
  }

  private async *chunksOf(check: BytesCheck): AsyncIterable<Uint8Array> {
    // Each request leaves a listener on its signal, so thousands of them cannot share one.
    const { signal, end } = abortScope(this.signal);
    try {
      const request = { id: check.artifact.id, signal };
      const { body } = await this.client.fetch('get', '/v1/audit/artifacts/{id}/content', request);
      for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
        check.take(chunk);
        yield chunk;
      }
    } catch (error) {
      // A download that breaks off fails with a `TypeError`.
      throw error instanceof TypeError ? new Unreachable(this.client.url, error) : error;
    } finally {
      end();
    }
  }
}
