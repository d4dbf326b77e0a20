import { openBlobs, type Blobs } from '#libs/adapters/blobs';
import {
  BytesCheck,
  artifactCipher,
  type ArtifactFindings,
  type ExportFile,
  type KeyedHasher,
  type ListedArtifact,
  type Piece,
} from '#libs/contracts/seals';
import type { ImportProgress } from './import-progress';
import type { LocalContext } from './locally';

/** Puts artifacts that a check has found whole in the file into the blob store. It can be repeated. */
export async function importArtifacts(
  { settings, teardown }: LocalContext,
  file: ExportFile,
  { areIncluded, sound }: ArtifactFindings,
  key: KeyedHasher | undefined,
  progress: ImportProgress,
): Promise<void> {
  if (!areIncluded || sound.length === 0) return;
  const blobs = await openBlobs(settings);
  teardown.add(() => {
    blobs.close();
  });
  const due = new Map(sound.map((it) => [it.id, it]));
  const pieces = file.pieces();
  const nextPiece = async (): Promise<Piece> => {
    for (;;) {
      const { value: piece } = await pieces.next();
      if (!piece) throw new Error('The file ended before its last artifact.');
      progress.ofArtifacts('copying', sound.length - due.size, sound.length);
      if (due.has(piece.artifact)) return piece;
    }
  };
  async function* bytesOf(artifact: ListedArtifact, first: Piece): AsyncIterable<Buffer> {
    const cipher = artifact.isEncrypted && key ? artifactCipher(key, artifact.id) : undefined;
    for (let piece = first; ; piece = await nextPiece()) {
      yield cipher?.update(piece.bytes) ?? piece.bytes;
      if (piece.offset + piece.bytes.length === artifact.bytes) return;
    }
  }

  try {
    while (due.size > 0) {
      const first = await nextPiece();
      const artifact = due.get(first.artifact);
      if (artifact && !(await holds(blobs, artifact)))
        await blobs.put(artifact.id, bytesOf(artifact, first));
      due.delete(first.artifact);
    }
    progress.ofArtifacts('copying', sound.length, sound.length);
  } finally {
    await pieces.return();
  }
}

/** An interrupted import may have left a part of the artifact, which is then removed. */
async function holds(blobs: Blobs, artifact: ListedArtifact): Promise<boolean> {
  const stored: AsyncIterable<Buffer> | undefined = await blobs.read(artifact.id);
  if (!stored) return false;
  const check = new BytesCheck({ ...artifact, isEncrypted: false }, undefined);
  for await (const chunk of stored) check.take(chunk);
  if (check.finish() === undefined) return true;
  await blobs.remove(artifact.id);
  return false;
}
