import { unescape } from 'node:querystring';
import { Injectable } from '@nestjs/common';
import { extension } from 'mime-types';
import {
  MAX_FILES_PER_CALL,
  Refusal,
  binariesIn,
  hasParts,
  safeFileName,
  textOf,
  withReferences,
  type Attachment,
  type Binary,
  type BinaryReference,
  type CallResult,
  type Origin,
} from '#libs/contracts';
import { resultOf, type Session } from '#libs/engine';
import { jsonBytes, type Json } from '#libs/platform/json';
import { Log } from '#libs/platform/logging';
import type { LargeOutputs } from '#libs/sessions';
import { Limits } from '#libs/settings';
import { ArtifactEraser } from './artifact-eraser';
import { Uploads, type RunFile } from './uploads';

type Stored = Attachment | { readonly omitted: string };
type Store = (file: Omit<RunFile, 'trust'>) => Promise<Stored>;

const TOO_MANY = {
  omitted: `The bytes were left out, because a result holds at most ${MAX_FILES_PER_CALL} files.`,
};

@Injectable()
export class OutputArtifacts implements LargeOutputs {
  constructor(
    private readonly uploads: Uploads,
    private readonly eraser: ArtifactEraser,
    private readonly limits: Limits,
    private readonly log: Log,
  ) {}

  needsArtifacts(output: Json): boolean {
    return this.isLarge(output) || binariesIn(output).length > 0;
  }

  async keep(session: Session, source: Origin, given: Json): Promise<CallResult> {
    const bounded = resultOf({ ok: true, output: given });
    if (bounded.outcome !== 'succeeded') return bounded;
    const store: Store = (file) => this.store(session, source, { ...file, trust: bounded.trust });
    const { output, files } = await storeBinaries(given, store);
    const result = { ...bounded, output, ...(files.length > 0 && { files }) };
    if (!this.isLarge(output)) return result;
    const name = typeof output === 'string' || hasParts(output) ? 'output.txt' : 'output.json';
    const artifact = await store({ name, content: [Buffer.from(textOf(output))] });
    return 'id' in artifact ? { ...result, artifact } : result;
  }

  async discard({ files = [], artifact }: CallResult): Promise<void> {
    for (const { id } of artifact ? [...files, artifact] : files)
      await this.eraser.erase(id).catch(this.log.failure('could not erase an unused output'));
  }

  private isLarge(output: Json): boolean {
    return jsonBytes(output) > this.limits.promptOutputBytes;
  }

  /** The tool has already run, so its result is kept even if the artifact cannot be stored. */
  private store(session: Session, source: Origin, file: RunFile): Promise<Stored> {
    return this.uploads.attach(session, source, file).catch((error: unknown) => {
      this.log.error('could not keep an output as an artifact', error, { sessionId: session.id });
      const reason = error instanceof Refusal ? ` ${error.message}` : '';
      return { omitted: `The bytes could not be stored.${reason}` };
    });
  }
}

async function storeBinaries(
  output: Json,
  store: Store,
): Promise<{ output: Json; files: Attachment[] }> {
  const files: Attachment[] = [];
  const references = new Map<string, BinaryReference>();
  for (const [index, binary] of binariesIn(output).entries()) {
    const { base64, mediaType } = binary;
    const name = fileNameOf(binary, index + 1);
    const stored =
      index < MAX_FILES_PER_CALL
        ? await store({ name, mediaType, content: [Buffer.from(base64, 'base64')] })
        : TOO_MANY;
    if ('id' in stored) files.push(stored);
    references.set(base64, 'id' in stored ? { artifactId: stored.id } : stored);
  }
  return { output: withReferences(output, references), files };
}

function fileNameOf({ type, mediaType = '', uri = '' }: Binary, n: number): string {
  const name = uri.slice(uri.lastIndexOf('/') + 1);
  return name.length <= 255 && /\.\w{1,10}$/.test(name)
    ? safeFileName(unescape(name))
    : `${type}-${n}.${extension(mediaType) || 'bin'}`;
}
