import { mkdir, open, rm, writeFile, type FileHandle } from 'node:fs/promises';
import path from 'node:path';
import type { Readable } from 'node:stream';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  NoSuchKey,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { messageOf } from '#libs/platform/logging';
import type { S3Config } from '#libs/settings';
import { BlobsUnavailable, type Blobs, type ByteRange } from './blobs';
import { rethrowAsDiskFailure } from './folder-blobs';

const CONNECT_MS = 5000;
const SILENCE_MS = 60_000;

/** The SDK's failures are thrown, and logged where they are caught. */
const ignore = (): void => undefined;

export class S3Blobs implements Blobs {
  private readonly client: S3Client;

  constructor(
    private readonly config: S3Config,
    private readonly spoolFolder: string,
  ) {
    const { endpoint, region, pathStyle, accessKeyId, secretAccessKey } = config;
    // Otherwise the SDK writes a warning about old Node versions into the middle of our log.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    this.client = new S3Client({
      endpoint,
      region,
      forcePathStyle: pathStyle ?? endpoint !== undefined,
      credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
      // Many other stores refuse the trailing checksums that the SDK sends by default.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: { connectionTimeout: CONNECT_MS, socketTimeout: SILENCE_MS },
      logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    });
  }

  /** The upload is a single atomic request, so there are never any parts left to abort. */
  async put(id: string, source: AsyncIterable<Uint8Array>): Promise<void> {
    const spool = await this.spool(id, source).catch(rethrowAsDiskFailure);
    const { size: ContentLength } = await spool.stat();
    const Body = spool.createReadStream({ start: 0 });
    await this.client
      .send(new PutObjectCommand({ ...this.addressOf(id), Body, ContentLength }))
      .catch(rethrowAsStoreFailure)
      .finally(() => Body.destroy());
  }

  async read(id: string, range?: ByteRange): Promise<Readable | undefined> {
    const request = { ...this.addressOf(id), Range: range && `bytes=${range.start}-${range.end}` };
    try {
      return (await this.client.send(new GetObjectCommand(request))).Body as Readable;
    } catch (error) {
      return error instanceof NoSuchKey ? undefined : rethrowAsStoreFailure(error);
    }
  }

  async remove(id: string): Promise<void> {
    await this.client
      .send(new DeleteObjectCommand(this.addressOf(id)))
      .catch(rethrowAsStoreFailure);
  }

  close(): void {
    this.client.destroy();
  }

  /** S3 needs the length in advance. The spool file is unlinked at once, so that not even a crash leaves it behind. */
  private async spool(id: string, source: AsyncIterable<Uint8Array>): Promise<FileHandle> {
    const name = path.join(this.spoolFolder, id);
    await mkdir(this.spoolFolder, { recursive: true, mode: 0o700 });
    const file = await open(name, 'wx+', 0o600);
    try {
      await rm(name);
      await writeFile(file, source);
      return file;
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  private addressOf(id: string): { Bucket: string; Key: string } {
    return { Bucket: this.config.bucket, Key: `${this.config.prefix}${id}` };
  }
}

function rethrowAsStoreFailure(cause: unknown): never {
  throw new BlobsUnavailable(`The S3 store failed: ${messageOf(cause)}`, { cause });
}
