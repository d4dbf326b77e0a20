import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import {
  readDocument,
  readTextPart,
  unreadable,
  type Contents,
  type Source,
  type TextPart,
} from '#libs/adapters/documents';
import { Conflict, type ArtifactView } from '#libs/contracts';
import { CoreSecrets, redactedPart } from '#libs/settings';
import { ArtifactReader } from './artifact-reader';

const CACHE_BYTES = 128 * 1024 * 1024;
const ENTRY_BYTES = 1024;

/** An entry expires this long after its last use, which bounds how long an erased artifact stays in memory. */
const CACHE_MS = 30 * 60 * 1000;

/** This many bytes are read on each side of a part, to find a secret across its edge. No secret is longer. */
const MARGIN_BYTES = 16 * 1024;

const WITHHELD = unreadable(
  'The file holds a credential of the device that sent it, so it can only be downloaded. Read it with a tool of that device, which hides the credential.',
);

/** Reads artifacts as images, or as text without secrets. Their bytes never change, so the results are cached. */
@Injectable()
export class ArtifactContents {
  private readonly cache = new LRUCache<string, Contents>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (contents) => ENTRY_BYTES + bytesIn(contents),
    ttl: CACHE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  private readonly underWay = new Map<string, Promise<Contents>>();

  constructor(
    private readonly reader: ArtifactReader,
    private readonly secrets: CoreSecrets,
  ) {}

  /** This throws only if the blob store is unavailable. */
  async read(artifact: ArtifactView): Promise<Contents> {
    const { id } = artifact;
    const known = this.cache.get(id) ?? this.underWay.get(id);
    if (known) return known;
    const reading = this.load(artifact).finally(() => this.underWay.delete(id));
    this.underWay.set(id, reading);
    return reading;
  }

  async readPart(source: Source, offset: number, length: number): Promise<TextPart> {
    const margin = Math.min(offset, MARGIN_BYTES);
    const part = await readTextPart(source, offset, length);
    const [before, after] = await Promise.all([
      readTextPart(source, offset - margin, margin),
      readTextPart(source, part.nextOffset ?? source.bytes, MARGIN_BYTES),
    ]);
    const texts = { before: before.text, text: part.text, after: after.text };
    return { ...part, text: redactedPart(texts, this.secrets.redact) };
  }

  private async load(artifact: ArtifactView): Promise<Contents> {
    if (await this.reader.holdsSecret(artifact)) return WITHHELD;
    try {
      const found = await readDocument(this.reader.sourceOf(artifact));
      const contents =
        found.kind === 'text' ? { ...found, text: this.secrets.redact(found.text) } : found;
      if (!('isTransient' in contents)) this.cache.set(artifact.id, contents);
      return contents;
    } catch (error) {
      // This node lacks the bytes. They may be restored later, so the result is not cached.
      if (error instanceof Conflict) return unreadable(error.message);
      throw error;
    }
  }
}

function bytesIn(contents: Contents): number {
  if (contents.kind === 'image') return contents.data.length;
  return contents.kind === 'text' ? 2 * contents.text.length : 0;
}
